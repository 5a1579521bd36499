# A row's stream is seeded by its kind and by the names and values of the settings that differ
# from their defaults. So each kind is drawn bare, with every setting changed, and with its
# defaults spelled out.
seed: 3
repeats: 2
dataset: {kind: files, train: tall.npz, test: tall.npz, scale: [0, 16]}
methods: {NN: nearest-neighbour}
corruptions:
  none: none
  ghost: {kind: "mine:Ghost"}
  curtain: {kind: "mine:Curtain"}
  curtain changed: {kind: "mine:Curtain", columns: 3}
  compose: {kind: compose, steps: [blur, {kind: impulse, rate: 0.1}, {kind: "mine:Curtain"}]}
  impulse: impulse
  impulse spelled: {kind: impulse, rate: 0.3}
  impulse changed: {kind: impulse, rate: 0.1}
  random-impulse: random-impulse
  random-impulse spelled: {kind: random-impulse, rate: 0.3}
  random-impulse changed: {kind: random-impulse, rate: 0.1}
  gaussian: gaussian
  gaussian spelled: {kind: gaussian, sigma: 0.5}
  gaussian changed: {kind: gaussian, sigma: 1}
  block: block
  block spelled: {kind: block, cover: 0.25}
  block changed: {kind: block, cover: 0.3}
  mesh: mesh
  mesh spelled: {kind: mesh, spacing: 8}
  mesh changed: {kind: mesh, spacing: 5}
  blocks: blocks
  blocks spelled: {kind: blocks, cover: 0.25, count: 3}
  blocks changed: {kind: blocks, cover: 0.3, count: 2}
  patch: patch
  patch spelled: {kind: patch, cover: 0.25}
  patch changed: {kind: patch, cover: 0.3}
  stripes: stripes
  stripes spelled: {kind: stripes, cover: 0.25, period: 6}
  stripes changed: {kind: stripes, cover: 0.3, period: 5}
  dead-rows: dead-rows
  dead-rows spelled: {kind: dead-rows, rate: 0.25}
  dead-rows changed: {kind: dead-rows, rate: 0.1}
  scribbles: scribbles
  scribbles spelled: {kind: scribbles, strokes: 3}
  scribbles changed: {kind: scribbles, strokes: 2}
  blur: blur
  blur spelled: {kind: blur, sigma: 1}
  blur changed: {kind: blur, sigma: 2}
  brightness: brightness
  brightness spelled: {kind: brightness, offset: 0.5}
  brightness changed: {kind: brightness, offset: 0.3}
  contrast: contrast
  contrast spelled: {kind: contrast, loss: 0.5}
  contrast changed: {kind: contrast, loss: 0.3}
  shift: shift
  shift spelled: {kind: shift, pixels: 1}
  shift changed: {kind: shift, pixels: 2}

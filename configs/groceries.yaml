# For fewer shots, add:  --set seeds=3 --set 'methods.One shot={kind: photo, shots: 1}'
name: groceries
title: Damaged photographs of groceries, from ten clean ones a class
seed: 0
dataset: groceries
budget: 480
corruptions:
  clean: {kind: none}
  block 0.5: {kind: blocks, count: 1, cover: 0.5}
  impulse 0.3: {kind: impulse, rate: 0.3}
  stripes 0.35: {kind: stripes, cover: 0.35}
  motion_blur 3: {kind: imagenet-c/motion_blur, severity: 3}
methods:
  Probe: {kind: probe}
  Repair + Probe: {kind: probe, repair: pretrained}
  Augmented Probe: {kind: probe, augment: {kind: blocks, count: 2, cover: 0.5}}
  Photo: {kind: photo}
illustration: {corruptions: [block 0.5, impulse 0.3], classes: 6, images: 1}

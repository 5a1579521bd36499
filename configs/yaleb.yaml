name: yaleb
title: Extended Yale B faces, occluded and with random pixels
seed: 0
dataset: yaleb
baseline: SRC
corruptions:
  clean: {kind: none}
  block 0.3: {kind: baboon, cover: 0.3}
  block 0.4: {kind: baboon, cover: 0.4}
  block 0.5: {kind: baboon, cover: 0.5}
  block 0.6: {kind: baboon, cover: 0.6}
  pixels 0.6: {kind: random-pixels, cover: 0.6}
  pixels 0.7: {kind: random-pixels, cover: 0.7}
  pixels 0.8: {kind: random-pixels, cover: 0.8}
  pixels 0.9: {kind: random-pixels, cover: 0.9}
methods:
  NN: {kind: nearest-neighbour}
  SRC: {kind: src}
  Robust: {kind: robust}
illustration:
  corruptions: [block 0.5, pixels 0.7]
notes:
  - >-
    Wright et al.'s protocol: lighting subsets 1 and 2 to train and subset 3 to test, at 96×84. That
    is 719 and 455 images; the paper has 717 and 453, and does not say which it lacks.
  - >-
    Later methods are published well above SRC. RRC-L2 has 99.8, 97.6 and 87.8 on blocks of 0.3, 0.4
    and 0.5, and RRC-L1 has 100, 100, 99.6 and 67.1 on pixels of 0.6 to 0.9 (Yang et al., TIP 2013,
    Tables V and IV). Nuclear-norm matrix regression has about 96 and 82 on blocks of 0.5 and 0.6
    (Yang et al., read off their Figure 9; a similar protocol).
published:
  source: Wright et al., TPAMI 2009, Figure 12 (blocks); Yang et al., TIP 2013, Table IV (pixels)
  accuracy:
    block 0.3: {SRC: 98.5}
    block 0.4: {SRC: 90.3}
    block 0.5: {SRC: 65.3}
    pixels 0.6: {SRC: 99.3}
    pixels 0.7: {SRC: 90.7}
    pixels 0.8: {SRC: 37.5}
    pixels 0.9: {SRC: 7.1}
  gaps:
    block 0.5:
      SRC:
        above: 12
        cause: >-
          Probably the occluder, since at half the area its content decides. On every fourth test
          image SRC scores 74 under the whole picture, which we paste, 57 under its central quarter
          and 80 with its histogram equalised. It is not the solver: a third of the tolerance
          changes none of those labels under the whole picture.

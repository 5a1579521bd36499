name: cifar10-c
title: CIFAR-10-C before a frozen ResNet-20, with and without a repair
seed: 0
dataset: cifar10
suite: cifar10-c
methods:
  ResNet-20: {kind: resnet20}
  Median + ResNet-20: {kind: resnet20, repair: median}
  Repair + ResNet-20: {kind: resnet20, repair: blind}
notes: >-
  For scale, RobustBench lists a mean of 73.5 on the released files for a WideResNet-28-10 (94.8
  clean), and 92.8 for the best robustly trained network (Diffenderfer et al., 2021).
illustration:
  corruptions: [gaussian_noise 5, motion_blur 5, fog 5, jpeg_compression 5]
published:
  source: Idelbayev's ResNet-20 (akamaster/pytorch_resnet_cifar10)
  tolerance: 0.1
  accuracy:
    clean: {ResNet-20: 91.73}

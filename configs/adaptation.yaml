name: adaptation
title: Adapting at test time, beside a repair, on CIFAR-10-C at severity 5
seed: 0
dataset: {kind: cifar10, test_limit: 1000}
suite: {kind: cifar10-c, severities: [5]}
stream: {batch: 200, order: shuffled, reset: row}
methods:
  Frozen: {kind: resnet20}
  Repair: {kind: resnet20, repair: blind}
  Statistics: &statistics {kind: resnet20, adapt: batch-statistics}
  TENT: &tent {kind: resnet20, adapt: tent}
  Repair + TENT: &both {kind: resnet20, adapt: tent, repair: blind}
  Statistics, mixed: {<<: *statistics, stream: &mixed {order: mixed}}
  TENT, mixed: {<<: *tent, stream: *mixed}
  Repair + TENT, mixed: {<<: *both, stream: *mixed}
  # A class has about 100 images, so a batch holds one or two classes.
  Statistics, by class: {<<: *statistics, stream: &sorted {order: by-class, batch: 100}}
  TENT, by class: {<<: *tent, stream: *sorted}
  Repair + TENT, by class: {<<: *both, stream: *sorted}
  # One image has too few values for statistics of its own, so these take Schneider et al.'s prior.
  Statistics, singly: {kind: resnet20, adapt: {kind: batch-statistics, prior: 16}, stream: {batch: 1}}
  TENT, singly: &singly {kind: resnet20, adapt: {kind: tent, prior: 16}, stream: {batch: 1}}
  Repair + TENT, singly: {<<: *singly, repair: blind}
notes: Frozen and Repair answer each image alone, so they have the same figures in every stream.
illustration:
  corruptions: [gaussian_noise 5, motion_blur 5, fog 5, jpeg_compression 5]

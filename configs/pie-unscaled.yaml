# Table 2's columns on the faces as they are. Compare pie-range and pie-ablation.
extends: pie
name: pie-unscaled
title: PIE, with one pixel scale for all faces
seeds: 3
dataset: {kind: pie, test_stride: 7}
notes: Every seventh test image, which covers each person, pose and flash.
illustration: {corruptions: [block, mesh], classes: 1, images: 9}

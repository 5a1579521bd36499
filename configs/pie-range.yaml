# Table 2's columns on faces stretched from black to white, which is probably the paper's scaling.
extends: pie
name: pie-range
title: PIE, each face stretched to its own range
seeds: 3
dataset: {kind: pie, test_stride: 7, normalise: range}
notes: Every seventh test image, which covers each person, pose and flash.
methods:
  VB unrefined: &unrefined {kind: vb, dimensions: 150, density: kernel, refinement: none}
  GMM unrefined: {<<: *unrefined, kind: gmm}
  θ from nearest: {kind: vb, dimensions: 150, density: kernel, first_precision: nearest}
  no inference: {kind: vb, dimensions: 150, density: kernel, iterations: 0}
illustration: {corruptions: [block, mesh], classes: 1, images: 9}

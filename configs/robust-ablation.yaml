# What each part of Robust is worth. Every column but the first lacks one part, and every row is
# there to show one of them.
name: robust-ablation
title: USPS, one part of Robust removed at a time
seed: 0
seeds: 3
dataset: usps
corruptions:
  clean: {kind: none}
  impulse 0.4: {kind: impulse, rate: 0.4}
  gaussian 0.8: {kind: gaussian, sigma: 0.8}
  blocks 0.25: {kind: blocks, cover: 0.25}
  dead-rows 0.3: {kind: dead-rows, rate: 0.3}
  shift 2: {kind: shift, pixels: 2}
methods:
  Robust: {kind: robust}
  no warps: {kind: robust, warps: false}
  no alignment: {kind: robust, alignment: false}
  no spatial prior: {kind: robust, spatial_prior: false}
  no edges: {kind: robust, edges: false}
  no contest: {kind: robust, contest: false}

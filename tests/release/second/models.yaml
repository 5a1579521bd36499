# What format 2 and the second release added. `record.py` adds a repairer, and `normalise`.
dataset: {kind: files, path: pictures, colour: true, resize: 12, crop: [10, 8]}
corruptions: {clean: none}
methods:
  robust-colour: {kind: robust, warps: false}
  cnn: {kind: cnn, epochs: 30, width: 4}
  src: src
  median-then-svm: {kind: svm, penalty: 10, gamma: 0.02, repair: median}
  normalised: nearest-neighbour

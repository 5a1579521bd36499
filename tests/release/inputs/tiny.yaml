dataset: {kind: files, train: train.npz, test: test.npz, scale: [0, 16]}
corruptions: {noise: impulse}
methods: {NB: naive-bayes}

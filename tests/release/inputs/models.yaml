# Every kind that can be saved, and each layout of what it stores.
dataset: {kind: files, train: train.npz, test: test.npz, scale: [0, 16]}
corruptions:
  clean: none
methods:
  gmm: gmm
  vb: {kind: vb, dimensions: 8, components: 2}
  vb-kernel: {kind: vb, dimensions: 8, density: kernel, refinement_steps: 3}
  robust: robust
  robust-plain: {kind: robust, warps: false, alignment: false, spatial_prior: false, edges: false, contest: false}
  svm: svm
  pca-svm: pca-svm
  kpca-svm: {kind: kpca-svm, dimensions: 8}
  median-svm: median-svm
  lda: lda
  rkpca-lda: {kind: rkpca-lda, kpca_dimensions: 8}
  slda: slda
  nearest-neighbour: nearest-neighbour
  naive-bayes: naive-bayes
  gp: gp
  gp-white: {kind: gp, variation: white}
published:
  source: Made up for this test
  accuracy:
    clean: {gmm: 50}
  not_comparable: other images

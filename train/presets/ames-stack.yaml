# A published stack for Ames: target encoding, three learners, and a Ridge on top.
validation: { scheme: kfold, folds: 5 }
features:
  target_encoding: { enabled: true }
  id_neighbours: { enabled: false }
learners:
  - { name: ridge, type: ridge, params: { alpha: 5 } }
  - name: xgboost
    type: xgboost
    params: { n_estimators: 1500, max_depth: 4, learning_rate: 0.02, subsample: 0.8, colsample_bytree: 0.3, max_bin: 64 }
  - name: lightgbm
    type: lightgbm
    params: { n_estimators: 400, num_leaves: 31, learning_rate: 0.02, colsample_bytree: 0.3 }
combiner:
  type: ridge
  ridge: { alpha: 0.1, positive: false }

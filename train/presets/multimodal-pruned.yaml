# Domain features, id neighbours and a few components of each embedding, stacked on the price scale.
seeds: 5
validation: { scheme: kfold, folds: 5 }
features:
  domain: { enabled: true }
  id_neighbours: { enabled: true, k: 5 }
  embeddings: { photo_components: 10, text_components: 20, keep: 3, whole_components: 0 }
learners:
  - name: lightgbm
    type: lightgbm
    params: { n_estimators: 1000, learning_rate: 0.03, num_leaves: 15, min_child_samples: 10, colsample_bytree: 0.4 }
    early_stopping: 100
  - name: catboost
    type: catboost
    params: { iterations: 1000, learning_rate: 0.05, depth: 5, rsm: 0.3, border_count: 64 }
    early_stopping: 100
  - { name: ridge, type: ridge, params: { alpha: auto } }
combiner: { type: ridge, scale: price }

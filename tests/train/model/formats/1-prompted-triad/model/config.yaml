roles: {}
decimal: null
date_order: null
as_of: null
target:
  price: true
  scale: log
  metric: rmsle
cleaning:
  nominal_share: 0.01
  copy_correlation: 0.995
  price_correlation: 0.95
  named_price_correlation: 0.6
seed: 0
seeds: 1
device: auto
gpu_rows: 100000
validation:
  scheme: auto
  folds: 5
  forward_folds: 4
  forward_share: 0.5
  placeholder_homes: 5
  inner_folds: 5
features:
  postcode_areas: true
  wild_targets:
    enabled: true
    spreads: 6.0
    least_error: 0.7
  market:
    enabled: true
    trend_years: 1.0
  neighbours:
    enabled: true
    counts:
    - 5
    - 15
    - 40
    streets_a_year: 0.1
  history:
    enabled: true
    least_days: 30
  words:
    enabled: true
    terms: 8000
    components: 256
  domain:
    enabled: true
    columns: {}
  formulas: {}
  columns:
    skew: 0.75
  target_encoding:
    enabled: true
    smoothing: 10.0
    least_homes: 3
  id_neighbours:
    enabled: auto
    k: 5
    weights: plain
    least_z: 4.0
    margin: 0.05
  embeddings:
    leave_out: []
    photo_components: 10
    text_components: 20
    keep: 3
    whole_components: 4
    least_gain: -1.0
    agreement: true
  polynomial:
    enabled: false
    columns: 6
    degree: 2
learners:
- name: lightgbm
  type: lightgbm
  params:
    n_estimators: 5
    min_child_samples: 5
  early_stopping: null
  huber: null
  native_categories: false
- name: ridge
  type: ridge
  params: {}
  early_stopping: null
  huber: null
  native_categories: false
combiner:
  type: triad
  scale: log
  candidates:
  - mean
  - ridge
  - triad
  tie: 0.002
  ridge:
    alpha: 0.1
    positive: true
  triad:
    metric: auto
    step: 0.005
    iterations: 500
  mlp:
    hidden: 8
    alpha: 1.0
    iterations: 200
ranges:
  coverage: 0.9
  grades:
  - 0.1
  - 0.15
  - 0.22
  far_years: 1.0
comparables:
  street: 0.03
  year: 0.08

# Binder reads this folder alone. It needs an exact Python, and PyTorch without gigabytes of CUDA.
name: pretraining-notebooks
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13 # the newest for which conda-forge's PyTorch has been tried
  - ipywidgets
  - jupyterlab
  - matplotlib-base>=3.10
  - numpy<2.6 # as in pyproject.toml
  - papermill>=2.7
  - pooch
  - psutil
  - pytorch-cpu>=2.14
  - scikit-learn
  - tenacity
  - webencodings
  - pip
  - pip:
      - accelerate>=1.16
      - conllu>=6.0
      - datasets>=5.2 # conda-forge's needs an older huggingface_hub than this transformers
      - keras>=3.16
      - tensorflow-cpu>=2.22 # conda-forge's TensorFlow is too old
      - transformers>=5.27 # older ones load PyTorch even in the TensorFlow lesson

# conda env create --file environment.yml, in the project's folder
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
  - pytorch-cpu>=2.14
  - scikit-learn
  - pip
  - pip:
      - --editable .[torch,tensorflow]

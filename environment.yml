# conda env create --file environment.yml, in the project's folder
name: pretraining-notebooks
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - datasets>=4.0
  - ipywidgets
  - jupyterlab
  - matplotlib-base>=3.10
  - papermill>=2.7
  - pooch
  - pytorch-cpu>=2.11
  - transformers>=5.15
  - pip
  - pip:
      - --editable .[torch,tensorflow]

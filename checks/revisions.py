"""Fail unless the Hub has every commit that we pin."""

from huggingface_hub import HfApi

from nbhelpers.system.hub import DATA_SET_REVISIONS, MODEL_REVISIONS

if __name__ == "__main__":
    for kind, revisions in (("model", MODEL_REVISIONS), ("dataset", DATA_SET_REVISIONS)):
        for name, revision in revisions.items():
            print(name, HfApi().repo_info(name, revision=revision, repo_type=kind).sha)

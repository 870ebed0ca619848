"""Sending a model to the Hugging Face Hub. Nothing else in the package uploads anything."""

from pathlib import Path

from huggingface_hub import HfApi

from nbhelpers.errors import NbhelpersError
from nbhelpers.system.model_files import ModelName, model_folder

_MODEL_FILES = ["README.md", "*config.json", "model*.safetensors*", "tokenizer.json"]


def upload(folder: ModelName, repository: str, public: bool = False) -> str:
    """Upload the model's own files, with the token from `hf auth login` or HF_TOKEN."""
    source, api = model_folder(Path(folder)), HfApi()
    try:
        address = api.create_repo(repository, private=not public, exist_ok=True)
        # `private` applies only to a new repository.
        if not public and not api.model_info(address.repo_id).private:
            raise NbhelpersError("it exists and is public. If that is meant, add --public.")
        api.upload_folder(repo_id=address.repo_id, folder_path=source, allow_patterns=_MODEL_FILES)
    except Exception as error:  # the client's own errors, and those of its HTTP library
        raise NbhelpersError(f"Nothing was uploaded to {repository}: {error}") from error
    return str(address)

"""Part-of-speech tagging: a pretrained model learns to give each word one label."""

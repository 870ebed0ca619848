"""The optimizer's constants, which do not depend on the framework."""

MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)  # Muon's polynomial, from Jordan and others (2024)
NEWTON_SCHULZ_STEPS = 5
MUON_SIZE = 0.2  # the size of a typical AdamW update, so that one learning rate serves both
ADAM_BETAS = (0.9, 0.99)
VECTOR_RATE = 0.4  # biases and norms learn at this share of the learning rate

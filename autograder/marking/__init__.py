"""The markers' web app, which `latent mark` serves."""

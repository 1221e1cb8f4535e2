"""Every compiled loop, and nothing else. The steps call them by what they compute."""

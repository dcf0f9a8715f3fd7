"""A trained model: its folder, its networks, and the pipeline that turns a picture into results."""

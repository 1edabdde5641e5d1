"""The cameras' process. Other processes reach it by `camera_link`."""

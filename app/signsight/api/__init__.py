"""The REST service, built on FastAPI.

A request passes the layers in `http` and reaches one of the `routes`. The route reads the body with
`uploads`, and `scheduling` runs the model on it. A drive goes to `surveys` instead. All image
processing is the library's.
"""

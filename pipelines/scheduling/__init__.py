"""Prefect: the flow, its deployments and their server. `launch` and `environment` do not import Prefect."""

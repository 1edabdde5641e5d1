"""Prints the OpenAPI document, from which the console's types are generated."""

import json

from hotfire.web.app import create_api

if __name__ == "__main__":
    print(json.dumps(create_api(simulated=True).openapi(), indent=2))

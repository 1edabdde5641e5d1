"""The cameras process."""

import time

from hotfire.services.child import Child

if __name__ == "__main__":
    child = Child()
    while not child.stand_has_stopped():
        child.pulse()
        time.sleep(0.1)

"""The simulator on real sockets and in real time. Other processes reach it by `sim_link`."""

"""Skid-steer vehicles, and the detection and toleration of their actuator faults."""

from ugv_sim.log import Log

__all__ = ["Log"]

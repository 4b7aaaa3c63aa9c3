import numpy as np
import pytest

from ugv_sim import Log
from ugv_sim.detection.fitting.channels import assign_roles


@pytest.mark.parametrize(
    ("pose", "commands", "others"),
    [
        ("x y theta", "pwm1 pwm2 pwm3 pwm4 pwm5 pwm6", "pwm_fan"),
        ("x y yaw", "u1 u2 u3", "w1"),
        ("pos_x pos_y heading", "cmd_left cmd_right", "cmd_v enc_left enc_right"),
        ("odom_x odom_y odom_yaw", "Left_Throttle Right_Throttle", ""),
        ("", "", "acc_x acc_y cmd_v cmd_w"),
    ],
)
def test_the_pose_and_the_commands_are_found_by_their_names(pose, commands, others):
    names = f"{others} {pose} {commands}".split()
    log = Log(np.arange(3), np.arange(3.0)[:, None] + np.zeros(len(names)), names)
    roles = assign_roles(log, None, None, keeps_rates=False)
    assert [names[channel] for channel in roles.pose] == pose.split()
    assert [names[channel] for channel in roles.commands] == commands.split()

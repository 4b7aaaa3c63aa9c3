import numpy as np
import pytest

from faultscout import InputError, read_table
from faultscout.tables.label_columns import implied_healthy, refuse_overlooked_labels


def test_a_status_is_a_forgotten_label_only_if_one_of_its_words_is_health(save):
    refuse_overlooked_labels(read_table(save("a,machine_status\n" + "1,idle\n2,loaded\n" * 3)))
    with pytest.raises(InputError, match="--label machine_status"):
        refuse_overlooked_labels(read_table(save("a,machine_status\n" + "1,NORMAL\n2,WORN\n" * 3)))


@pytest.mark.parametrize(
    ("column", "labels", "healthy"),
    [
        ("faultNumber", [3, 0, 1], "0"),
        ("Machine failure", ["No", "Yes"], "No"),
        ("fault", ["normal", "0"], None),
        ("fault_free", [0, 1], None),
    ],
)
def test_the_name_of_a_column_may_imply_its_healthy_label(column, labels, healthy):
    assert implied_healthy(column, np.array(labels)) == healthy

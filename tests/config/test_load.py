import pytest

from corruptbench.config.load import load_config
from corruptbench.config.sources import bundled_configs
from corruptbench.corruptions.base import Compose
from corruptbench.corruptions.noise import Impulse
from corruptbench.corruptions.occlusion import Mesh
from corruptbench.errors import InputError

GOOD = """\
dataset: digits
corruptions:
  no: {kind: none}
  0.10: {kind: impulse, rate: 1e-1}
  T=0.3: {kind: impulse, rate: 0.3}
methods:
  VB: {kind: vb, pruning: null, determinant: yes}
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(text, *overrides, encoding="utf-8"):
        (tmp_path / "my.yaml").write_bytes(text.encode(encoding))
        return load_config("my.yaml", overrides)

    return load


def test_an_override_may_leave_a_column_out(load):
    config = load("extends: yaleb", "methods.SRC=null")
    assert [column.label for column in config.columns] == ["NN", "Robust"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_labels_stay_as_typed_and_numbers_are_numbers(load, encoding):
    config = load(GOOD.replace("\n", "\r\n"), encoding=encoding)
    assert [row.label for row in config.rows] == ["no", "0.10", "T=0.3"]
    assert config.rows[1].source == Impulse(0.1)
    method = config.columns[0].method.estimator
    assert (config.name, method.pruning, method.determinant) == ("my", None, True)


@pytest.mark.parametrize("name", bundled_configs())
def test_every_bundled_config_is_valid(name):
    assert load_config(name).name == name


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("methods:", "method:", "my.yaml:6: method: unknown key 'method'; did you mean 'methods'?"),
        ("rate: 0.3", "rat: 0.3", "my.yaml:5: corruptions.T=0.3.rat: unknown key 'rat'; did you"),
        (
            "rate: 0.3",
            "rate: 30",
            "my.yaml:5: corruptions.T=0.3.rate: should be less than or equal to 1",
        ),
        ("rate: 0.3", "rate: nan", "should be a finite number"),
        ("rate: 0.3", "rate: '0,3'", "should be a valid number, not '0,3'"),
        (
            "kind: vb",
            "kind: vbb",
            "my.yaml:7: methods.VB.kind: unknown kind 'vbb'; did you mean 'vb'?",
        ),
        ("kind: vb, ", "", "my.yaml:7: methods.VB: expected a kind"),
        ("pruning: null", "dimensions: many", "should be a valid integer or 'auto', not 'many'"),
        ("pruning: null", "random_state: 1", "comes from the data set and the seed"),
        ("T=0.3:", "no:", "my.yaml:5: duplicate key 'no'"),
        ("dataset: digits", "", "my.yaml: the key 'dataset' is missing"),
        ("  no:", "\tno:", "indent with spaces"),
        ("dataset: ", "dataset:\xa0", "line 1 has a no-break space"),
        ("digits", "digits\nname: ../up", "my.yaml:2: name: names a folder"),
        ("digits", "digits\nbaseline: vb", "unknown column 'vb'; did you mean 'VB'?"),
        ("digits", "digits\npublished: {accuracy: {T=0.4: {VB: 1}}}", "unknown row 'T=0.4'"),
        (
            "digits",
            "digits\npublished: {gaps: {no: {VB: {cause: why}}}}",
            "a gap needs a published figure",
        ),
        ("digits", "digits\nextends: my.yaml", "no such config file"),
        ("kind: vb", "kind: 'nowhere:Model'", "nowhere is not installed, and no nowhere.py exists"),
        (
            "kind: vb",
            "kind: 'sklearn.svm:SVD'",
            "unknown class or function 'SVD'; did you mean 'SVR'?",
        ),
        ("kind: vb", "kind: 'sklearn.svm:SVC'", "methods.VB.pruning: unknown key 'pruning'"),
        ("digits", "[" * 40 + "]" * 40, "nested more than 32 deep"),
        pytest.param("digits", "[" * 5000, "nested more than 32 deep", id="very deep"),
        ("digits", "&a [*a]", "nested more than 32 deep"),
        pytest.param("digits", "x" * 2**20, "1,048,576 bytes at most", id="very long"),
    ],
)
def test_bad_input_is_named(load, old, new, message):
    with pytest.raises(InputError) as caught:
        load(GOOD.replace(old, new))
    assert message in str(caught.value)


def test_aliases_cannot_blow_up(load):
    lines = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(12)]
    with pytest.raises(InputError, match="more than 100,000 values"):
        load("\n".join(["a0: &a0 x", *lines]))


def test_set_reaches_labels_with_dots_and_adds_rows(load):
    config = load(
        GOOD,
        "corruptions.T=0.3.rate=0.35",
        "corruptions.T=0.6={kind: impulse, rate: 0.6}",
        "seed=4",
    )
    rates = {row.label: row.source.rate for row in config.rows[2:]}
    assert (rates, config.seed) == ({"T=0.3": 0.35, "T=0.6": 0.6}, 4)
    with pytest.raises(InputError, match=r"--set methods\.VB\.dimension=3: .*'dimensions'"):
        load(GOOD, "methods.VB.dimension=3")
    with pytest.raises(InputError, match=r"unknown label 'T=0\.4'; did you mean 'T=0\.3'"):
        load(GOOD, "corruptions.T=0.4.rate=0.3")
    with pytest.raises(InputError, match=r"expected key\.path=value"):
        load(GOOD, "seed")


def test_a_plug_ins_settings_get_their_types(load):
    given = "methods.S={kind: 'sklearn.svm:SVC', C: 1e2, kernel: rbf, class_weight: {0: 2}}"
    settings = load(GOOD, given).columns[-1].method.plugin.settings
    assert settings == {"C": 100.0, "kernel": "rbf", "class_weight": {0: 2}}


def test_extends_adds_rows_and_columns(load):
    config = load("extends: usps\ncorruptions: {mesh: mesh}\nmethods: {Mine: lda}")
    assert [row.label for row in config.rows] == ["clean", "T=0.3", "T=0.4", "T=0.5", "mesh"]
    assert (config.columns[0].label, config.columns[-1].label) == ("GMM", "Mine")
    assert (config.name, config.published.accuracy["T=0.3"]["VB"]) == ("my", 86.2)
    assert not load("extends: usps\ndataset: digits").published.accuracy


def test_corruptions_compose_and_augmented_columns_are_told(load):
    config = load(
        GOOD,
        "corruptions.both={kind: compose, steps: [mesh, {kind: impulse, rate: 0.1}]}",
        "methods.Told={kind: svm, augment: mesh}",
    )
    assert config.rows[-1].source == Compose((Mesh(), Impulse(0.1)))
    assert [column.is_told(config.rows[-1]) for column in config.columns] == [False, True]

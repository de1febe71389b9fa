import tomllib

import pytest

from docker.requirements import requirements
from extract.command import _parser as extract_parser
from extract.serve.command import _parser as serve_parser
from scripts.docker_check import DOCKER, compose_command, compose_services
from shared.cli.options import asked_roles
from train.command import _parser as train_parser
from train.serve.command import _parser as value_parser

needs_compose = pytest.mark.skipif(not compose_command(), reason="needs Docker Compose v2, though no engine")


def test_each_image_gets_its_own_half_of_the_dependencies_and_all_are_pinned():
    pyproject = (DOCKER.parent / "pyproject.toml").read_text()
    extract, train = requirements(pyproject, "extract"), requirements(pyproject, "train")
    assert {*extract, *train} == set(tomllib.loads(pyproject)["project"]["dependencies"])
    assert not [name for name in train if "torch" in name] + [name for name in extract if "boost" in name]
    pins = (DOCKER.parent / "constraints.txt").read_text().lower().replace("_", "-")
    assert [name for name in extract + train if f"\n{name.split('>')[0].replace('_', '-')}==" not in pins] == []


@needs_compose
def test_training_waits_for_extraction_and_only_the_override_drops_the_gpu():
    on_gpu, on_cpu = compose_services("compose.yaml"), compose_services("compose.yaml", "compose.cpu.yaml")
    assert on_gpu["train"]["depends_on"]["extract"]["condition"] == "service_completed_successfully"
    for name in ("extract", "train"):
        assert on_gpu[name].pop("deploy")["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]
        assert on_gpu[name] == on_cpu[name]
    assert asked_roles(extract_parser().parse_args(on_cpu["extract"]["command"])) == {}
    assert asked_roles(train_parser().parse_args(on_cpu["train"]["command"])) == {}


@needs_compose
def test_variables_reach_the_commands():
    train = compose_services(
        "compose.yaml",
        HOMEWORTH_DATA="/srv/my homes",
        HOMEWORTH_TARGET="Sale Price (EUR)",
        HOMEWORTH_CONFIG="triad",
        HOMEWORTH_TRAIN_OPTIONS="--role 'Zip Code=category'",
    )["train"]
    options = train_parser().parse_args(train["command"])
    assert (options.config, asked_roles(options)) == ("triad", {"Zip Code": "category", "Sale Price (EUR)": "target"})
    assert train["volumes"][0]["source"] == "/srv/my homes"


@needs_compose
def test_the_service_runs_only_when_asked_for_with_its_port_on_loopback():
    assert "serve" not in compose_services("compose.yaml")
    variables = {"COMPOSE_PROFILES": "serve", "HOMEWORTH_TOKEN": "secret", "HOMEWORTH_PORT": "9000"}
    serve = compose_services("compose.yaml", "compose.cpu.yaml", **variables)["serve"]
    (port,) = serve["ports"]
    assert (port["host_ip"], port["published"]) == ("127.0.0.1", "9000")
    assert port["target"] == serve_parser().parse_args(serve["command"]).port
    assert serve["environment"]["HOMEWORTH_TOKEN"] == "secret"
    assert "/health" in serve["healthcheck"]["test"][-2]
    assert "deploy" not in serve


@needs_compose
def test_the_value_profile_runs_the_page_beside_the_extractor_and_needs_no_gpu():
    services = compose_services("compose.yaml", COMPOSE_PROFILES="value", HOMEWORTH_TOKEN="secret")
    value, extractor = services["value"], services["serve"]
    options = value_parser().parse_args(value["command"])
    assert options.extractor == f"http://serve:{serve_parser().parse_args(extractor['command']).port}"
    assert value["depends_on"]["serve"]["condition"] == "service_healthy"
    assert value["environment"]["HOMEWORTH_TOKEN"] == extractor["environment"]["HOMEWORTH_TOKEN"]
    assert [(port["host_ip"], port["target"]) for port in value["ports"]] == [("127.0.0.1", options.port)]
    assert value["healthcheck"]["test"][-1] == str(options.port)
    assert value["volumes"][0]["read_only"]
    assert "devices" not in str(value.get("deploy"))

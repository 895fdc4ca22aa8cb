PYTHON ?= python3
VENV   ?= .venv
EXTRAS ?= ros,dev
RUN_EXTRAS ?= ros,viewer,tui,cameras,data
PINS   ?= constraints.txt
ARGS   ?=

# The libraries of a ROS that the shell has sourced would break the one in the environment.
CLEAN := env -u PYTHONPATH -u LD_LIBRARY_PATH -u AMENT_PREFIX_PATH -u RMW_IMPLEMENTATION \
             -u ROS_DISTRO -u _ROS_WHEELS_BOOTSTRAP_COMPLETE
BIN   := $(CLEAN) $(VENV)/bin
# Benchmarks and checks start their processes as the whole-system tests do.
RIG   := $(CLEAN) PYTHONPATH=testing $(VENV)/bin
INSTALL := $(BIN)/uv pip install --python $(VENV) -c $(PINS) -e

.PHONY: setup compile sim test test-slow test-all test-jazzy lerobot lint docs bench installs soak \
        soak-stepped mutants colcon

# `make sim` installs what the README's commands need. `make setup` adds the test tools.
$(VENV)/bin/uv:
	@$(CLEAN) $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
	    { echo 'Ulna needs Python 3.11 or later: try make PYTHON=python3.12'; exit 1; }
	@echo 'Making $(VENV), with the installer uv in it'
	@$(CLEAN) $(PYTHON) -m venv $(VENV)
	@$(BIN)/python -m pip install --quiet -c $(PINS) uv

$(VENV)/.runnable: pyproject.toml constraints.txt | $(VENV)/bin/uv
	@ULNA_PLAIN_PYTHON=1 $(INSTALL) '.[$(RUN_EXTRAS)]'
	@touch $@

$(VENV)/.installed: pyproject.toml constraints.txt | $(VENV)/bin/uv
	@$(INSTALL) '.[$(EXTRAS)]' --reinstall-package ulna
	@touch $@ $(VENV)/.runnable

setup: $(VENV)/.installed

# The first `make sim` does not wait half a minute for this. `make setup` does it too.
compile: $(VENV)/.runnable
	@$(INSTALL) . --reinstall-package ulna

# `ulna` keeps a sourced ROS away from its own nodes, and still finds that ROS's RViz.
sim: $(VENV)/.runnable
	@exec $(VENV)/bin/ulna sim viewer:=true $(ARGS)

test: setup
	$(BIN)/pytest -m 'not slow' -n auto --maxprocesses 4 --dist loadfile $(ARGS)

test-slow: setup
	$(BIN)/pytest -m slow $(ARGS)

test-all: setup
	$(BIN)/pytest $(ARGS)

# The ROS wheels of both distributions have the same names, so Jazzy's go unpinned.
test-jazzy:
	mkdir -p .venv-jazzy && grep -v '^ros-' constraints.txt > .venv-jazzy/pins.txt
	$(MAKE) test-all VENV=.venv-jazzy EXTRAS=ros-jazzy,dev PINS=.venv-jazzy/pins.txt

# LeRobot needs Python 3.12 and a NumPy of its own. The tests that try it find it here.
# uv fetches that Python, unless the system or pyenv has it.
lerobot: .venv-lerobot/.installed

.venv-lerobot/.installed: pyproject.toml | $(VENV)/bin/uv
	$(CLEAN) PYENV_VERSION=3.12 $(VENV)/bin/uv venv --quiet --clear --python 3.12 $(@D)
	ULNA_PLAIN_PYTHON=1 $(BIN)/uv pip install --quiet --no-cache --python $(@D) \
	    'lerobot[dataset,feetech,training]==0.6.1' -e '.[scenes,cameras]' -e plugins/lerobot_robot_ulna
	touch $@

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy src/*/ulna*/ examples plugins/*/lerobot*/

# mkdocstrings looks on the PATH for ruff, to lay out signatures.
docs: setup
	PATH="$(abspath $(VENV))/bin:$$PATH" NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict $(ARGS)

# The rivals have a Pinocchio and a MuJoCo of their own.
.venv-rivals/.installed: | $(VENV)/bin/uv
	$(CLEAN) PYENV_VERSION=3.12 $(VENV)/bin/uv venv --quiet --clear --python 3.12 $(@D)
	$(BIN)/uv pip install --quiet --python $(@D) 'so101-nexus==0.10.*' placo mink pin-pink daqp
	touch $@

bench: setup .venv-rivals/.installed
	@for script in $(or $(ARGS),$(wildcard benchmarks/bench_*.py)); do echo "== $$script"; \
	    ULNA_RIVALS_PYTHON=.venv-rivals/bin/python $(RIG)/python $$script || exit 1; done

installs: setup
	$(RIG)/pytest checks $(ARGS)

soak: setup
	$(RIG)/python checks/soak.py $(ARGS)

soak-stepped: setup
	$(RIG)/python checks/soak_stepped.py $(ARGS)

mutants: setup
	$(RIG)/python checks/mutants.py $(ARGS)

# For a machine with ROS 2 sourced. A node runs on the Python that colcon ran on, so colcon is run
# from an environment that sees ROS's packages and has the pip dependencies of Ulna and its tests.
COLCON_VENV ?= .venv-colcon
colcon:
	@$(PYTHON) -c 'import rclpy.node' 2>/dev/null || { echo "$(PYTHON) cannot import rclpy:" \
	    "source ROS 2, and give the Python it was built for, as in make colcon PYTHON=/usr/bin/python3"; exit 1; }
	$(PYTHON) -m venv --system-site-packages $(COLCON_VENV)
	ULNA_PLAIN_PYTHON=1 $(COLCON_VENV)/bin/python -m pip install --quiet -c constraints.txt \
	    '.[viewer,tui,cameras,data,ouro]' colcon-common-extensions hypothesis psutil pytest-timeout
	$(COLCON_VENV)/bin/python -m pip uninstall --quiet --yes ulna
	site=$$($(COLCON_VENV)/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))') && \
	    cp config/pip_first.py "$$site" && echo 'import pip_first' > "$$site/pip_first.pth"
	$(COLCON_VENV)/bin/python -m colcon build $(ARGS)

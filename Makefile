# Each target installs the packages that it needs. docs/install.md says what each one does.

PREFIX ?= /usr/local
PYTHON ?= python3
BUILD ?= build
VENV ?= .venv
# The compiler and dpkg need a PATH even when the environment has none.
export PATH := $(or $(PATH),/usr/local/bin:/usr/bin:/bin):/usr/sbin:/sbin
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

# With one compiler name and ccache, the wheel reuses the objects that the tests were built from.
export CXX
export CCACHE_BASEDIR := $(CURDIR)
export CMAKE_BUILD_PARALLEL_LEVEL := $(JOBS)
CCACHE = $$(command -v ccache)

BUILD_PACKAGES := g++ cmake ninja-build libeigen3-dev libfmt-dev nlohmann-json3-dev libcli11-dev \
  libtomlplusplus-dev libhowardhinnant-date-dev libxxhash-dev
PYTHON_PACKAGES := $(BUILD_PACKAGES) ccache python3-dev python3-venv
TEST_PACKAGES := $(PYTHON_PACKAGES) libgmock-dev chromium
CHECK_PACKAGES := $(TEST_PACKAGES) clang clang-format clang-tidy libclang-rt-dev libomp-dev

BIN := $(abspath $(VENV))/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check
WHEEL = $$(echo dist/erelong-*.whl)
DEEP_WHEEL = $$(echo dist/erelong_deep-*.whl)
CTEST = ctest --output-on-failure --no-tests=error --parallel $(JOBS) --test-dir
CONFIGURE = cmake -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER_LAUNCHER="$(CCACHE)"
CPP_FOLDERS := $(wildcard include src python deep tests examples bench)
SOURCES = $(shell find $(CPP_FOLDERS) -name '*.cpp')
HEADERS = $(shell find $(CPP_FOLDERS) -name '*.h')

.PHONY: build demo install wheel package wheel-deep package-deep test test-cpp test-examples \
  test-deep test-python check check-format check-python check-tidy check-sanitized \
  configure-checks format bench clean
# Targets share build folders and the package manager. The work inside each one is parallel.
.NOTPARALLEL:

build:
	@scripts/apt-install $(BUILD_PACKAGES)
	$(CONFIGURE) -S . -B $(BUILD)/release -DERELONG_TESTS=OFF
	cmake --build $(BUILD)/release

demo:
	@scripts/apt-install $(BUILD_PACKAGES)
	$(CONFIGURE) -S . -B $(BUILD)/release -DERELONG_TESTS=OFF
	cmake --build $(BUILD)/release --target erelong
	$(BUILD)/release/erelong learn plant --horizons 4,16,64

install: build
	cmake --install $(BUILD)/release --prefix "$(PREFIX)"

$(VENV)/requirements.txt: pyproject.toml
	@scripts/apt-install python3-venv
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python scripts/requirements.py $< > $@.new
	$(PIP) install --quiet --requirement $@.new
	mv $@.new $@

wheel: $(VENV)/requirements.txt
	@scripts/apt-install $(PYTHON_PACKAGES)
	rm -f dist/erelong-*.whl
	CMAKE_CXX_COMPILER_LAUNCHER="$(CCACHE)" $(PIP) wheel . --wheel-dir dist --no-deps \
	  --no-build-isolation --config-settings build-dir=$(BUILD)/wheel

package: wheel
	$(PIP) install --quiet --force-reinstall --no-deps $(WHEEL)

# Python compiles only the modules that it imports, and they are few of torch's.
$(VENV)/requirements-deep.txt: deep/pyproject.toml $(VENV)/requirements.txt
	$(BIN)/python scripts/requirements.py $< > $@.new
	$(PIP) install --quiet --no-compile --requirement $@.new
	mv $@.new $@

# The same build makes the deep tests and all that `cmake --install` needs, so that nothing that
# includes libtorch is compiled twice. ccache has the core already.
wheel-deep: $(VENV)/requirements-deep.txt
	@scripts/apt-install $(PYTHON_PACKAGES) libgmock-dev
	rm -f dist/erelong_deep-*.whl
	CMAKE_CXX_COMPILER_LAUNCHER="$(CCACHE)" $(PIP) wheel ./deep --wheel-dir dist --no-deps \
	  --no-build-isolation --config-settings build-dir=$(abspath $(BUILD))/deep \
	  --config-settings cmake.define.ERELONG_TESTS=ON \
	  --config-settings "build.targets=erelong_deep_python;erelong_deep_tests;erelong"

package-deep: package wheel-deep
	$(PIP) install --quiet --force-reinstall --no-deps $(DEEP_WHEEL)

test: test-cpp test-examples test-deep test-python

test-cpp:
	@scripts/apt-install $(TEST_PACKAGES)
	$(CONFIGURE) -S . -B $(BUILD)/release -DERELONG_TESTS=ON
	cmake --build $(BUILD)/release
	$(CTEST) $(BUILD)/release

test-examples: test-cpp
	rm -rf $(BUILD)/prefix
	cmake --install $(BUILD)/release --prefix $(BUILD)/prefix > /dev/null
	$(CONFIGURE) -S examples -B $(BUILD)/examples -DCMAKE_PREFIX_PATH=$(abspath $(BUILD))/prefix
	cmake --build $(BUILD)/examples
	$(CTEST) $(BUILD)/examples

test-deep: wheel-deep
	$(CTEST) $(BUILD)/deep --label-regex deep
	rm -rf $(BUILD)/deep-prefix
	cmake --install $(BUILD)/deep --prefix $(BUILD)/deep-prefix > /dev/null
	$(CONFIGURE) -S examples/deep -B $(BUILD)/deep-example -DPython_EXECUTABLE=$(BIN)/python \
	  -DCMAKE_PREFIX_PATH=$(abspath $(BUILD))/deep-prefix
	cmake --build $(BUILD)/deep-example
	$(CTEST) $(BUILD)/deep-example

# Run from an empty folder, so that only what was installed can be found. Many tests import torch,
# which is slow without bytecode.
test-python: package-deep
	$(PIP) install --quiet --no-compile "$(WHEEL)[test]" "$(DEEP_WHEEL)[test]"
	folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && cd "$$folder" && \
	  PATH="$(BIN):$$PATH" PYTHONDONTWRITEBYTECODE= pytest --quiet "$(CURDIR)/tests/python"

check: check-format check-python check-tidy check-sanitized

check-format: $(VENV)/requirements.txt
	@scripts/apt-install clang-format
	@clang-format --dry-run --Werror $(SOURCES) $(HEADERS)
	$(BIN)/ruff format --check

# The wheel's build folder holds the Python source next to the generated stubs.
check-python: package $(VENV)/requirements-deep.txt
	$(BIN)/ruff check
	MYPYPATH=$(BUILD)/wheel/python $(BIN)/mypy --package erelong
	$(BIN)/mypy $(wildcard scripts/*.py bench/*.py examples/*.py) deep/erelong_deep

# The checks use Clang, so that CI builds with both compilers.
configure-checks: $(VENV)/requirements-deep.txt
	@scripts/apt-install $(CHECK_PACKAGES)
	$(CONFIGURE) -S . -B $(BUILD)/check -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_BUILD_TYPE=Debug \
	  -DCMAKE_CXX_FLAGS_DEBUG="-O1 -gline-tables-only" -DERELONG_SANITIZE=ON -DERELONG_TESTS=ON \
	  -DERELONG_PYTHON=ON -DERELONG_DEEP=ON -DPython_EXECUTABLE=$(BIN)/python

check-tidy: configure-checks
	@$(BIN)/python scripts/tidy.py $(BUILD)/check $(JOBS) $(SOURCES)

check-sanitized: configure-checks
	cmake --build $(BUILD)/check --target erelong erelong_tests
	UBSAN_OPTIONS=print_stacktrace=1 $(CTEST) $(BUILD)/check --label-exclude deep

format: $(VENV)/requirements.txt
	@scripts/apt-install clang-format
	@clang-format -i $(SOURCES) $(HEADERS)
	$(BIN)/ruff check --select I --fix
	$(BIN)/ruff format

# morl-baselines needs pycddlib, which compiles against GMP.
bench: package-deep
	@scripts/apt-install libgmp-dev
	$(PIP) install --quiet "$(WHEEL)[bench]" "$(DEEP_WHEEL)[bench]"
	for script in run agents gymnasium_share deep sweeps; do $(BIN)/python bench/$$script.py || exit; done

clean:
	rm -rf $(addprefix $(BUILD)/,release prefix examples wheel check deep deep-prefix deep-example) dist

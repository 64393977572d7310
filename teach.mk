.PHONY: notebooks recording

notebooks: .venv/installed-test
	$(BIN)/jupyter lab --ip=127.0.0.1 --allow-root notebooks

# A lab of its own, so that the recording holds one clean run and nothing else.
recording: install
	folder=$$(mktemp -d) && export LAB_HOME="$$folder/home" && \
	trap '$(BIN)/lab down --purge; rmdir "$$folder"' EXIT && trap 'exit 130' INT TERM && \
	$(BIN)/lab up --file jobs/lab.yaml --lineage journal $(ARGS) && $(BIN)/lab record jobs/recording.json

RUNS ?= 200
SEED ?= 0

.PHONY: chaos

chaos: tools ## Play the recordings under random faults; RUNS=200, and SEED=n RUNS=1 repeats one
	go test -count 1 -timeout 2h -parallel 6 -run SeededFaults $(TESTFLAGS) ./test/chaos -runs $(RUNS) -seed $(SEED)

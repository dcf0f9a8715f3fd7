# Builds the models `gtsrb` and `world`, and the plate finder that they share, from the downloaded
# data and from random weights. `make models` runs this file; docs/training.md describes it.
#
# A classifier learns to reject a locator's false positives. So that it need not wait for the real
# locator, it gets those of a briefly trained draft. The real one is put in when both are finished.
# A step's result appears only once it is complete, so make skips the finished steps, and an
# unfinished one resumes from its checkpoint.

SHELL := bash
.SHELLFLAGS := -o pipefail -c

# Each step runs on one thread, because two steps side by side use two cores better than one does.
export OMP_NUM_THREADS := 1
export TF_NUM_INTRAOP_THREADS := 1
export TF_NUM_INTEROP_THREADS := 1

SCALE ?= 1
OUT ?= runs/models-$(SCALE)
RECIPES := training/signsight_train/recipes
# The number of batches in a locator's epoch, and of pictures in a classifier's. SCALE shortens the
# epochs and keeps their number, so that a trial mines hard examples as often as the full run.
scaled = $(shell awk 'BEGIN { print int($(1) * $(SCALE)) + ($(1) * $(SCALE) < 1) }')
STEPS := --steps $(call scaled,2500)
PICTURES := --set data.max_epoch_size=$(call scaled,100000)
# Each step's messages go to the terminal and to a file in OUT.
LOGGED = 2>&1 | tee -a $(OUT)/$(notdir $(@D)).log

SHARED := --scenes $(DATA)/gtsdb --drawings $(DATA)/drawings \
	--negatives $(DATA)/cifar-100 --negatives $(DATA)/photos
GTSRB := --data $(DATA)/gtsrb $(SHARED)
# GTSIGN-220 comes first, because the first data set determines the class ids.
WORLD := --data $(DATA)/gtsign $(GTSRB) \
	--countries $(DATA)/countries --countries $(DATA)/countries/world --abroad $(DATA)/abroad

.PHONY: all
all: $(OUT)/world/metrics.json $(OUT)/gtsrb/metrics.json $(OUT)/plate_finder/plate_finder.onnx

$(OUT)/world-locator/locator.json: | $(OUT)
	$(TRAIN) fit-locator $(WORLD) --epochs 11 $(STEPS) --out $(@D) $(LOGGED)

$(OUT)/world-draft-locator/locator.json: | $(OUT)
	$(TRAIN) fit-locator $(WORLD) --epochs 4 --steps $(call scaled,250) --out $(@D) $(LOGGED)

$(OUT)/draft/world/metrics.json: $(OUT)/world-draft-locator/locator.json
	$(TRAIN) fit $(WORLD) --recipe world $(PICTURES) --locator $(<D) --out $(@D) --replace $(LOGGED)

$(OUT)/gtsrb-locator/locator.json: | $(OUT)
	$(TRAIN) fit-locator $(GTSRB) --light --epochs 20 $(STEPS) --out $(@D) $(LOGGED)

$(OUT)/gtsrb/metrics.json: $(OUT)/gtsrb-locator/locator.json $(RECIPES)/gtsrb.toml
	$(TRAIN) fit $(GTSRB) --recipe gtsrb $(PICTURES) --locator $(<D) --out $(@D) --replace $(LOGGED)

$(OUT)/plate_finder/plate_finder.onnx: | $(OUT)
	$(TRAIN) fit-plate-finder --scenes $(DATA)/gtsdb --drawings $(DATA)/drawings \
		--steps $(call scaled,500) --out $(@D) $(LOGGED)

$(OUT):
	mkdir -p $@

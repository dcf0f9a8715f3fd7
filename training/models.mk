# Builds `world`, `gtsrb` and the two small networks that all models share, from the downloaded data
# and from random weights. `make models` runs this file; docs/guides/training.md describes it.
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
# The number of batches in a locator's epoch, and of pictures in a classifier's. SCALE shortens the
# epochs and keeps their number, so that a trial mines hard examples as often as the full run.
scaled = $(shell awk 'BEGIN { print int($(1) * $(SCALE)) + ($(1) * $(SCALE) < 1) }')
# Each step's messages go to the terminal and to a file in OUT.
LOGGED = 2>&1 | tee -a $(OUT)/$(notdir $(@D)).log

SHARED := --scenes $(DATA)/gtsdb --drawings $(DATA)/drawings \
	--negatives $(DATA)/cifar-100 --negatives $(DATA)/photos
gtsrb_SOURCES := --data $(DATA)/gtsrb $(SHARED)
# GTSIGN-220 comes first, because the first data set determines the class ids.
world_SOURCES := --data $(DATA)/gtsign $(gtsrb_SOURCES) \
	--countries $(DATA)/countries --countries $(DATA)/countries/world --abroad $(DATA)/abroad
gtsrb_DESIGN := --light
gtsrb_LOCATOR_EPOCHS := --epochs 30 --refiner-epochs 9
world_LOCATOR_EPOCHS := --epochs 14 --refiner-epochs 10
# The gate of `world` is also fitted on phone photos.
world_VALIDATION := --data $(DATA)/france

SMALL_NETWORKS := plate_finder/plate_finder.onnx variant_reader/variant_reader.onnx

.PHONY: all trained
.SECONDARY:
# A trial leaves the shipped models as they are.
all: trained $(if $(filter 1,$(SCALE)),$(OUT)/world.shipped $(OUT)/gtsrb.shipped)
trained: $(OUT)/world/model.json $(OUT)/gtsrb/model.json $(addprefix $(OUT)/,$(SMALL_NETWORKS))

$(OUT)/%-draft-locator/locator.json: | $(OUT)
	$(TRAIN) fit-locator $($*_SOURCES) $($*_DESIGN) --epochs 4 --steps $(call scaled,250) \
		--out $(@D) $(LOGGED)

$(OUT)/draft/%/metrics.json: $(OUT)/%-draft-locator/locator.json
	$(TRAIN) fit $($*_SOURCES) --recipe $* --set data.max_epoch_size=$(call scaled,100000) \
		--locator $(<D) --out $(@D) --replace $(LOGGED)

$(OUT)/%-locator/locator.json: | $(OUT)
	$(TRAIN) fit-locator $($*_SOURCES) $($*_DESIGN) $($*_LOCATOR_EPOCHS) \
		--steps $(call scaled,2500) --out $(@D) $(LOGGED)

$(OUT)/%/model.json: $(OUT)/draft/%/metrics.json $(OUT)/%-locator/locator.json
	rm -rf $(@D) $(@D).partial && cp -r $(<D) $(@D).partial
	$(TRAIN) calibrate --model $(@D).partial --locator $(OUT)/$*-locator $($*_VALIDATION) \
		--scenes $(DATA)/gtsdb --negatives $(DATA)/photos $(LOGGED)
	mv $(@D).partial $(@D)

$(OUT)/plate_finder/plate_finder.onnx: | $(OUT)
	$(TRAIN) fit-plate-finder --scenes $(DATA)/gtsdb --drawings $(DATA)/drawings \
		--backgrounds $(DATA)/street-views --steps $(call scaled,500) --out $(@D) $(LOGGED)

$(OUT)/variant_reader/variant_reader.onnx: | $(OUT)
	$(TRAIN) fit-variant-reader --drawings $(DATA)/drawings --backgrounds $(DATA)/street-views \
		--steps $(call scaled,500) --out $(@D) $(LOGGED)

# Shipping copies the files that the service reads into models/, scores them there, and writes the
# card's tables. Each evaluation has a folder in OUT/scores, whose name heads its rows in the card.
GERMAN_SETS := --data $(DATA)/gtsign --data $(DATA)/gtsrb --data $(DATA)/gtsdb \
	--negatives $(DATA)/coco-photos --negatives $(DATA)/cifar-100
evaluate = $(TRAIN) evaluate $(2) --out $(OUT)/scores/$*/$(1)
gtsrb_SCORING = $(call evaluate,DE,--model gtsrb $(GERMAN_SETS))
world_SCORING = $(call evaluate,DE,--model world --country DE $(GERMAN_SETS)) \
	&& $(call evaluate,FR,--model world --country FR --data $(DATA)/france) \
	&& $(call evaluate,CN,--model world --country CN --data $(DATA)/china)

$(addprefix models/,$(SMALL_NETWORKS)): models/%: $(OUT)/%
	cp $< $@

$(OUT)/%.shipped: $(OUT)/%/model.json $(addprefix models/,$(SMALL_NETWORKS))
	rm -rf models/$*/pictures
	cp -r $(addprefix $(<D)/,*.onnx model.json metrics.json pictures) models/$*
	$($*_SCORING)
	$(TRAIN) card --model models/$* $(OUT)/scores/$*/*
	touch $@

$(OUT):
	mkdir -p $@

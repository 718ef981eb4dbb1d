"""The recipe for the tagger in governance/detect/tagger. See README.md."""

"""The one JSON file of ladderpin 0.1.3, which a pin with only the shared ladder keeps."""

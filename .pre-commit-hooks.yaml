- id: ladderpin
  name: ladderpin check
  description: Fails if a pinned function now answers differently
  entry: ladderpin check --quiet
  language: python
  # An edit can move answers in any file, so the whole pin is checked.
  pass_filenames: false
  always_run: true

# Frozen: every later release must read this file with the same meaning. Add files; do not edit this one.
version: 1
steps:
  - rotate: all
  - rotate: {process: manager, overlap: 2s}

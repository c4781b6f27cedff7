- id: loma-check
  name: loma check
  description: Reports the errors and warnings in loma files. Needs lsp-cli on PATH.
  entry: lsp-cli check --only-selected
  language: system
  files: \.(loma|py)$
  require_serial: true
- id: loma-fmt
  name: loma fmt
  description: Formats loma files. Needs lsp-cli on PATH.
  entry: lsp-cli fmt --only-selected
  language: system
  files: \.(loma|py)$
  require_serial: true

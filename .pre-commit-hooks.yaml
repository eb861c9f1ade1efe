- id: oloproof-validate
  name: oloproof validate
  description: Checks the specs against each other and against the files that they name.
  entry: oloproof validate
  language: python
  pass_filenames: false
  # Deleting a data file breaks a spec too, and a deleted file matches no pattern.
  always_run: true

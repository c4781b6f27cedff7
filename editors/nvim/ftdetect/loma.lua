vim.filetype.add({
  extension = { loma = 'loma' },
  pattern = { ['.*/loma_code/.*%.py'] = 'loma' },
})

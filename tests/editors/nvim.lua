-- The plugin in a real Neovim: nvim --headless --clean -n --cmd 'set rtp^=PLUGIN' -l nvim.lua
-- It runs in a copy of workspace/, with lsp-cli on PATH.

local PATIENCE_MS = 120000

vim.lsp.enable('loma')

local function wait_for(what, condition)
  assert(vim.wait(PATIENCE_MS, condition, 10), 'never saw ' .. what)
end

local function same(actual, expected)
  assert(vim.deep_equal(actual, expected), ('expected %s, got %s'):format(vim.inspect(expected), vim.inspect(actual)))
end

local function line(number)
  return vim.fn.getline(number)
end

local function group(word)
  vim.fn.search('\\<' .. word .. '\\>')
  return vim.fn.synIDattr(vim.fn.synID(vim.fn.line('.'), vim.fn.col('.'), 1), 'name')
end

local function open(file, row, column)
  vim.cmd('silent edit! ' .. file)
  wait_for('the server attach', function()
    local client = vim.lsp.get_clients({ bufnr = 0, name = 'loma' })[1]
    return client ~= nil and client.attached_buffers[vim.api.nvim_get_current_buf()] ~= nil
  end)
  vim.fn.cursor(row or 1, column or 1)
end

local function wait_for_codes(expected, buffer)
  wait_for('the diagnostics ' .. vim.inspect(expected), function()
    local codes = vim.tbl_map(function(found) return found.code end, vim.diagnostic.get(buffer or 0))
    return vim.deep_equal(codes, expected)
  end)
end

local function test(name, body)
  body()
  -- Each test starts from the files on disk.
  vim.cmd('silent %bwipeout!')
  io.write('ok: ', name, '\n')
end

test('diagnostics appear and follow an edit', function()
  open('loma_code/spring.py')
  wait_for_codes({ 'struct-member-not-found' })
  local found = vim.diagnostic.get(0)[1]
  same(line(found.lnum + 1):sub(found.col + 1, found.end_col), 'stifness')
  vim.cmd('silent %substitute/stifness/stiffness/')
  wait_for_codes({})
  vim.cmd('silent %substitute/thread_id()/größe/')
  wait_for_codes({ 'undeclared-variable' })
end)

test('diagnostics outlast a reload, and follow a closed file on disk', function()
  local file, wrong = 'loma_code/spring.py', { 'struct-member-not-found' }
  open(file)
  wait_for_codes(wrong)
  open(file)
  wait_for_codes(wrong)
  vim.cmd('silent bdelete')
  open(file)
  wait_for_codes(wrong)

  local buffer, lines = vim.api.nvim_get_current_buf(), vim.fn.readfile(file)
  vim.cmd('silent bdelete')
  wait_for_codes(wrong, buffer)
  vim.fn.writefile({ 'def f() -> int:', '    return y' }, file)
  wait_for_codes({ 'undeclared-variable' }, buffer)
  vim.fn.writefile(lines, file)
  wait_for_codes(wrong, buffer)
end)

test('an open buffer follows loma.toml', function()
  open('loma_code/spring.py')
  vim.api.nvim_buf_set_lines(0, 0, -1, true, { 'def f():', '    x : int' })
  wait_for_codes({ 'unused-variable' })
  local settings = vim.fn.readfile('loma.toml')
  vim.fn.writefile({ 'lints.unused-variable = "allow"' }, 'loma.toml')
  wait_for_codes({})
  vim.fn.writefile(settings, 'loma.toml')
  wait_for_codes({ 'unused-variable' })
end)

test('hover shows the signature of a derivative', function()
  open('loma_code/spring.py', 12, 1)
  vim.lsp.buf.hover()
  wait_for('the hover', function() return vim.b.lsp_floating_preview ~= nil end)
  local shown = vim.fn.getbufline(vim.fn.winbufnr(vim.b.lsp_floating_preview), 1, '$')
  assert(table.concat(shown):find('_dspring : Out[Spring]', 1, true), vim.inspect(shown))
  vim.api.nvim_win_close(vim.b.lsp_floating_preview, true)
end)

test('the syntax file and semantic tokens highlight', function()
  open('loma_code/spring.py')
  same(
    vim.tbl_map(group, { 'chain', 'In', 'float', 'thread_id', 'rev_diff' }),
    { 'pythonComment', 'lomaMode', 'lomaType', 'lomaIntrinsic', 'lomaKeyword' }
  )
  wait_for('a semantic token', function()
    local token = (vim.lsp.semantic_tokens.get_at_pos(0, 8, 22) or {})[1]
    return token ~= nil and token.type == 'parameter'
  end)
end)

test('other Python is left alone', function()
  open('square.loma')
  vim.cmd.edit('host.py')
  same({ vim.bo.filetype, vim.lsp.get_clients({ bufnr = 0 }) }, { 'python', {} })
end)

test('completion offers fields', function()
  open('loma_code/spring.py', 9, 48)
  local position = vim.lsp.util.make_position_params(0, 'utf-8')
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local answer = client:request_sync('textDocument/completion', position, PATIENCE_MS).result
  local labels = vim.tbl_map(function(item) return item.label end, answer.items or answer)
  table.sort(labels)
  same({ labels, vim.bo.omnifunc }, { { 'rest', 'stiffness' }, 'v:lua.vim.lsp.omnifunc' })
end)

test('definition moves the cursor', function()
  open('square.loma', 5, 12)
  vim.lsp.buf.definition()
  wait_for('the jump', function() return vim.fn.line('.') == 1 end)
  same(vim.fn.col('.'), 5)
end)

test('rename changes every use', function()
  open('square.loma', 1, 5)
  vim.lsp.buf.rename('twice')
  wait_for('the new name', function() return line(5) == '    return twice(twice(x))' end)
  same(line(1), 'def twice(value: In[float]) -> float:')
  same(vim.fn.getbufoneline('chain.loma', 1), 'from square import twice')
end)

test('the full dialect is highlighted, and has hints', function()
  open('chain.loma')
  same(vim.tbl_map(group, { 'Real', 'grad' }), { 'lomaType', 'lomaKeyword' })
  vim.lsp.inlay_hint.enable(true, { bufnr = 0 })
  wait_for('an inferred type', function()
    local hints = vim.lsp.inlay_hint.get({ bufnr = 0 })
    return vim.iter(hints):any(function(hint) return hint.inlay_hint.label == ': Array[float, 2]' end)
  end)
end)

test('definition opens the prelude, read-only and served', function()
  open('chain.loma', 4, 12)
  vim.lsp.buf.definition()
  wait_for('the jump', function() return vim.fn.expand('%:t') == 'prelude.loma' end)
  same({ line('.'):sub(1, 8), vim.bo.readonly, vim.bo.filetype }, { 'def norm', true, 'loma' })
  wait_for('the server attach', function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end)
  same(#vim.lsp.get_clients({ name = 'loma' }), 1)
end)

test('a classic file is converted', function()
  open('loma_code/count.py')
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title:find('Convert') ~= nil end })
  wait_for('the new file', function() return vim.fn.expand('%:t') == 'count.loma' end)
  same(line(3), '    for k in range(n):')
  vim.cmd('silent bwipeout')
  vim.fn.delete('loma_code/count.loma')
  open('loma_code/count.py')
  vim.cmd.LomaConvert()
  wait_for('the new file', function() return vim.fn.expand('%:t') == 'count.loma' end)
  vim.fn.delete('loma_code/count.loma')
end)

test('a quick fix corrects a field', function()
  open('loma_code/spring.py', 10, 37)
  wait_for_codes({ 'struct-member-not-found' })
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title:find('stiffness') ~= nil end })
  wait_for_codes({})
  assert(line(10):find('spring.stiffness', 1, true), line(10))
end)

test('formatting', function()
  open('messy.loma')
  vim.lsp.buf.format({ timeout_ms = PATIENCE_MS })
  same(vim.fn.getline(1, '$'), { 'def double(x: In[float]) -> float:', '    return 2 * x' })
end)

local function wait_beside(name, text)
  wait_for(('%s beside the source, with %s'):format(name, text), function()
    local buffer = vim.fn.winbufnr(2)
    return vim.fs.basename(vim.fn.bufname(buffer)) == name
      and table.concat(vim.fn.getbufline(buffer, 1, '$'), '\n'):find(text, 1, true) ~= nil
  end)
  same({ vim.fn.winnr(), vim.fn.winnr('$'), vim.bo[vim.fn.winbufnr(2)].readonly }, { 1, 2, true })
end

local function run_lens(title)
  vim.ui.select = function(lenses, options, choose)
    choose(vim.iter(lenses):find(function(lens) return vim.startswith(options.format_item(lens), title) end))
  end
  vim.cmd.normal('grx')
end

test('lenses open generated code in a split, which follows edits', function()
  open('pull.loma', 5)
  wait_for('the lenses', function() return #vim.lsp.codelens.get({ bufnr = 0 }) == 3 end)
  run_lens('Show derivative')
  wait_beside('force.loma', 'd_length')
  vim.cmd('silent %substitute/length/radius/')
  wait_beside('force.loma', 'd_radius')
  vim.fn.cursor(5, 1)
  run_lens('Show generated C')
  wait_beside('force.c', '#include')
  run_lens('Check gradient')
  wait_beside('force.gradcheck.txt', 'force has no mismatch')
  same(#vim.lsp.get_clients({ name = 'loma' }), 1)
end)

test('commands take the function at the cursor, and ask for its arguments', function()
  open('pull.loma', 2)
  vim.cmd.LomaShowDerivative()
  wait_beside('force.loma', 'd_length')
  vim.cmd.LomaShowGenerated()
  wait_beside('energy.c', '#include')
  vim.cmd('LomaCheckGradient arm=5 turn=0')
  wait_beside('energy.gradcheck.txt', 'gradcheck energy arm=5 turn=0')
  wait_beside('energy.gradcheck.txt', 'energy has no mismatch')
  vim.ui.input = function(_, give) give('arm=5 turn=0') end
  vim.cmd.LomaRun()
  wait_beside('energy.run.txt', '{"return": 9.0}')
end)

test('a function is run from its lens, and can be stopped', function()
  open('runs.loma', 4)
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local function wait_for_progress(kind)
    wait_for('the run ' .. kind, function()
      local value = (client.progress:pop() or {}).value
      return value ~= nil and value.kind == kind and value.title == 'run endless'
    end)
  end
  run_lens('Run')
  wait_for_progress('begin')
  vim.cmd.LomaStop()
  wait_for_progress('end')
  same(vim.fn.winnr('$'), 1)
  vim.fn.cursor(1, 1)
  run_lens('Run')
  wait_beside('answer.run.txt', '{"return": 42}')
end)

test('a value that carries a derivative is in italics', function()
  open('pull.loma')
  wait_for('the modifier', function()
    local token = (vim.lsp.semantic_tokens.get_at_pos(0, 1, 5) or {})[1]
    return token ~= nil and token.modifiers.differentiable
  end)
  same(vim.api.nvim_get_hl(0, { name = '@lsp.mod.differentiable.loma', link = false }).italic, true)
end)

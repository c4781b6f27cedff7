-- The lsp-cli on PATH or, failing that, the release build of the checkout that holds this plugin.
local function server()
  local this_file = debug.getinfo(1, 'S').source:sub(2)
  local built = vim.fn.fnamemodify(vim.uv.fs_realpath(this_file), ':h:h:h:h') .. '/target/release/lsp-cli'
  return vim.fn.executable('lsp-cli') == 0 and vim.fn.executable(built) == 1 and built or 'lsp-cli'
end

local actions = require('loma.actions')

local function is_in_cache(path)
  return path:find('[/\\]std%-%x+[/\\][%w_]+%.loma$') or path:find('[/\\]shown[/\\]%x+[/\\][^/\\]+$')
end

---@type vim.lsp.Config
return {
  cmd = { server(), 'serve' },
  filetypes = { 'loma' },
  root_markers = { 'loma.toml', '.git', 'loma_code' },
  -- The standard library and generated code are in no project, and need no server of their own.
  root_dir = function(buffer, use)
    local running = vim.lsp.get_clients({ name = 'loma' })[1]
    if running and is_in_cache(vim.api.nvim_buf_get_name(buffer)) then
      use(running.root_dir)
    else
      use(vim.fs.root(buffer, vim.lsp.config.loma.root_markers))
    end
  end,
  -- Has diagnostics pushed. When it pulls them, Neovim 0.12 does not refresh open buffers after a
  -- change on disk, and drops the reports for buffers that it has closed.
  before_init = function(params)
    params.capabilities.textDocument.diagnostic = nil
  end,
  commands = actions.lens_commands,
  handlers = { ['window/showDocument'] = require('loma.beside').show_document },
  on_attach = function(client, buffer)
    vim.lsp.codelens.enable(true, { bufnr = buffer })
    actions.create_user_commands(client, buffer)
    vim.api.nvim_buf_create_user_command(buffer, 'LomaConvert', function()
      local command = { title = 'Convert', command = 'loma.convert', arguments = { vim.uri_from_bufnr(buffer) } }
      client:exec_cmd(command, { bufnr = buffer })
    end, { desc = 'Convert to the full dialect' })
  end,
}

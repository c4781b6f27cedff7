-- Generated files open in one split beside the source, and are reloaded when the server rewrites them.

local M = {}

local function reload(buffer)
  if vim.api.nvim_buf_is_loaded(buffer) then
    vim.cmd('silent! checktime ' .. buffer)
  end
end

local function follow(buffer)
  vim.b[buffer].loma_generated = true
  vim.bo[buffer].autoread = true
  vim.bo[buffer].swapfile = false
  -- The folder is watched, because each new text is a new file.
  local watcher = assert(vim.uv.new_fs_event())
  watcher:start(vim.fs.dirname(vim.api.nvim_buf_get_name(buffer)), {}, vim.schedule_wrap(function() reload(buffer) end))
  vim.api.nvim_create_autocmd({ 'BufDelete', 'BufWipeout' }, {
    buffer = buffer,
    callback = function()
      if not watcher:is_closing() then
        watcher:close()
      end
      return true
    end,
  })
end

---@type lsp.Handler
function M.show_document(err, params, context)
  if params.takeFocus then
    return vim.lsp.handlers['window/showDocument'](err, params, context)
  end
  local window = vim.iter(vim.api.nvim_tabpage_list_wins(0)):find(function(it)
    return vim.b[vim.api.nvim_win_get_buf(it)].loma_generated
  end)
  local buffer = vim.uri_to_bufnr(params.uri)
  vim.bo[buffer].buflisted = true
  if not vim.b[buffer].loma_generated then
    follow(buffer)
  end
  reload(buffer)
  if window then
    vim.api.nvim_win_set_buf(window, buffer)
  else
    vim.api.nvim_open_win(buffer, false, { split = 'right' })
  end
  return { success = true }
end

return M

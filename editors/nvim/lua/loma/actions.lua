-- The commands behind the lenses, and the user commands that do the same at the cursor.

local M = { lens_commands = {} }

local ACTIONS = {
  { name = 'LomaShowDerivative', command = 'loma.showDerivative', desc = 'Show the derivative as source' },
  { name = 'LomaShowGenerated', command = 'loma.showGenerated', desc = 'Show the generated C' },
  { name = 'LomaCheckGradient', command = 'loma.checkGradient', desc = 'Check the gradient', nargs = '*' },
  { name = 'LomaRun', command = 'loma.run', desc = 'Run the function', nargs = '*' },
}
local BAD_USAGE = 2

-- `subject` is a function's name, or a position.
local function perform(client, buffer, command, subject, words)
  local params = { command = command, arguments = { vim.uri_from_bufnr(buffer), subject, unpack(words) } }
  client:request('workspace/executeCommand', params, function(err, report)
    if err then
      vim.notify(err.message, vim.log.levels.ERROR)
    elseif type(report) == 'table' and report.status == BAD_USAGE then
      vim.cmd.redraw() -- The report beside the source says what is needed.
      local prompt = ('Arguments of %s (NAME=VALUE ...): '):format(report['function'])
      vim.ui.input({ prompt = prompt, default = table.concat(words, ' ') }, function(given)
        if given and given ~= '' then
          perform(client, buffer, command, report['function'], vim.split(given, '%s+', { trimempty = true }))
        end
      end)
    end
  end, buffer)
end

for _, action in ipairs(ACTIONS) do
  M.lens_commands[action.command] = function(lens, context)
    local client, words = vim.lsp.get_client_by_id(context.client_id), vim.list_slice(lens.arguments, 3)
    perform(client, context.bufnr, action.command, lens.arguments[2], words)
  end
end

function M.create_user_commands(client, buffer)
  for _, action in ipairs(ACTIONS) do
    vim.api.nvim_buf_create_user_command(buffer, action.name, function(call)
      local cursor = vim.lsp.util.make_position_params(0, client.offset_encoding).position
      perform(client, buffer, action.command, cursor, call.fargs)
    end, { desc = action.desc, nargs = action.nargs })
  end
  vim.api.nvim_buf_create_user_command(buffer, 'LomaStop', function()
    for id, request in pairs(client.requests) do
      if request.method == 'workspace/executeCommand' then
        client:cancel_request(id)
      end
    end
  end, { desc = 'Stop what is running' })
end

return M

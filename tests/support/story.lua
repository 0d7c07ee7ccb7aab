-- Run after the snippet from the docs: pin, edit, save, warning, hover, view, Escape, accept.
local function wait(what, condition)
  assert(vim.wait(60000, condition, 20), "never happened: " .. what)
end

local function any_window_shows(text)
  return vim.iter(vim.api.nvim_list_wins()):any(function(window)
    local lines = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, false)
    return table.concat(lines, "\n"):find(text, 1, true) ~= nil
  end)
end

local function choose(title)
  local chosen = false
  vim.ui.select = function(items, options, done)
    for _, item in ipairs(items) do
      local label = type(item) == "string" and item or options.format_item(item)
      if label:find(title, 1, true) or label == "Trust this folder" then
        chosen = true
        return done(item)
      end
    end
  end
  vim.api.nvim_win_set_cursor(0, { 1, 5 })
  vim.lsp.buf.code_action()
  wait(title, function()
    return chosen
  end)
end

local function story()
  vim.cmd.edit("src/app.py")
  local buffer = vim.api.nvim_get_current_buf()
  local function warnings(count)
    wait(count .. " warnings", function()
      return #vim.diagnostic.get(buffer) == count
    end)
    return vim.diagnostic.get(buffer)
  end
  wait("the server", function()
    return #vim.lsp.get_clients({ bufnr = buffer }) > 0
  end)
  vim.fn.inputlist = function()
    return 2 -- Trust this folder
  end
  choose("Pin this project")
  wait("the pin", function()
    return vim.uv.fs_stat("behaviour.pin.json") ~= nil
  end)

  vim.cmd([[%s/'-'/'_'/ | write]])
  -- A check may also catch the file in the middle of its write.
  wait("the change", function()
    return (vim.diagnostic.get(buffer)[1] or {}).code == "changed"
  end)
  print("warning: " .. warnings(1)[1].message)
  vim.api.nvim_win_set_cursor(0, { 1, 5 })
  vim.lsp.buf.hover()
  wait("the hover", function()
    return any_window_shows("| Input | Pinned | Current |")
  end)
  choose("View differing rungs")
  wait("the rungs", function()
    return any_window_shows("+slug('Hello, World!') -> 'hello,_world!'")
  end)
  vim.api.nvim_set_current_buf(buffer)

  for _, reason in ipairs({ false, "typed in Neovim" }) do
    vim.ui.input = function(options, done)
      print("prompt: " .. options.prompt)
      done(reason or nil)
    end
    choose("Accept this change")
  end
  warnings(0)
end

local ok, problem = pcall(story)
print(ok and "the end" or problem)
vim.cmd(ok and "qall!" or "cquit 1")

if exists('b:current_syntax')
  finish
endif

runtime! syntax/python.vim

syntax keyword lomaMode In Out InOut
syntax keyword lomaType int float double bool Array Vec Mat Diff tuple list Callable Real Number Size
syntax keyword lomaKeyword fwd_diff rev_diff max_iter
syntax match lomaKeyword '\v<%(grad|value_and_grad|jacobian|hessian|stop_gradient|checkpoint|parallel)\ze\s*\('
syntax match lomaIntrinsic '\v<%(sin|cos|sqrt|exp|log|int2float|float2int|thread_id|atomic_add)\ze\s*\('

highlight default link lomaMode StorageClass
highlight default link lomaType Type
highlight default link lomaKeyword Keyword
highlight default link lomaIntrinsic Function
highlight default lomaDifferentiable gui=italic cterm=italic
highlight default link @lsp.mod.differentiable.loma lomaDifferentiable

let b:current_syntax = 'loma'

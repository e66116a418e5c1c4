"""Programs that use the certifier's rules, from a grammar. Many are unsound, and get refused."""

import random
import re

import attrs

MAX_DEPTH = 3

# Alternatives are parted by ¦ or a new line. The first is the plainest, and ends the recursion.
_GRAMMAR = {
    "k": "2 ¦ 0 ¦ 1 ¦ -3 ¦ 0.5 ¦ 5 ¦ -0.0 ¦ 1e-9 ¦ 2**40",
    "ends": "0, 5 ¦ -3, 2 ¦ 1, 4 ¦ -2.5, 0.5 ¦ 1e-9, 3 ¦ -4, -1",
    "test": "< ¦ <= ¦ > ¦ >= ¦ == ¦ !=",
    "column": """df.cost ¦ df.age ¦ df['rate'] ¦ df.small ¦ df.age.clip(-3, 5) ¦ df.came.dt.hour
        df.cost.clip($ends)""",
    "number": """df.cost ¦ $column ¦ $column ¦ $number.clip($ends) ¦ np.clip($number, $ends)
        $number.clip(lower=$k) ¦ ($number + $number) ¦ ($k - $number) ¦ ($number * $number)
        ($number / $number) ¦ (1 / $number) ¦ ($number // 2) ¦ ($number % 3) ¦ ($number ** 2)
        ($number ** 0.5) ¦ (-$number) ¦ $number.abs() ¦ $number.round() ¦ $number.round(1)
        $number.fillna($k) ¦ $number.fillna($number) ¦ $number.where($mask) ¦ ($mask * $k)
        $number.where($mask, $number) ¦ $number.mask($mask, $k) ¦ $number.astype(float)
        $bounded.fillna(0).astype(int) ¦ $mask.astype(int) ¦ df.score.astype(float)
        np.$increasing($number) ¦ np.$binary($number, $number) ¦ $number.$named($k)
        $number.replace($k, $k) ¦ $number.replace({0: 1, 1: np.nan}) ¦ $number.replace([0, 1])
        df.cost.replace([np.inf, -np.inf], np.nan) ¦ $text.map({'a': 2, 'b': -5}) ¦ $time.dt.$field
        $text.map(pd.Series({'a': 0.5, 'c': None})) ¦ $number.map({0: 3, 2: -1})
        $mask.map({True: 1, False: -1}) ¦ pd.to_numeric($number)
        pd.cut($number, [-1, 0, 2, np.inf], labels=False) ¦ df.assign(new=$array).new
        pd.Series($array, df.index)""",
    "increasing": """sqrt ¦ log ¦ log2 ¦ log10 ¦ log1p ¦ floor ¦ ceil ¦ rint ¦ abs ¦ negative
        round""",
    "binary": "minimum ¦ maximum ¦ add ¦ subtract ¦ multiply ¦ true_divide",
    "named": "add ¦ sub ¦ mul ¦ div",
    "field": """hour ¦ year ¦ quarter ¦ month ¦ day ¦ dayofyear ¦ dayofweek ¦ day_of_week ¦ weekday
        minute""",
    "array": """df.cost.values ¦ $number.to_numpy() ¦ $number.to_numpy(float) ¦ np.asarray($number)
        np.where($mask, $number, $k) ¦ np.select([$mask, $mask], [$k, $number], $k)
        np.nan_to_num($number) ¦ np.nan_to_num($number, nan=1, posinf=2, neginf=-1)
        np.nan_to_num($number, nan=np.inf) ¦ ($column % df.small.clip(2.5, 2.5)).values
        np.digitize($number, [0, 1, 3]) ¦ np.searchsorted([0, 1, 3], $number)
        np.where(df.paid, $column, 2**32) ¦ $column.values.clip(0, 2**32)
        np.searchsorted([3, 0, 5, 1, 2], $number) ¦ np.array($number).clip($ends)""",
    "bounded": """df.cost.clip(0, 5) ¦ $number.clip($ends) ¦ $number.clip($ends) ¦ $number
        df.cost.where(df.cost.between($ends), $k) ¦ df.age.mask(~df.age.between($ends), 0)""",
    "text": """df.ward ¦ df.town ¦ df.ward ¦ $text.str.lower() ¦ $text.str.upper() ¦ $text.str[:1]
        $text.str[0] ¦ pd.Series(np.where($mask, 'a', 'b'), df.index) ¦ $text.str.strip()
        $text.fillna('a') ¦ $text.fillna($text) ¦ $text.where($mask)
        $text.mask($mask, 'b') ¦ $text.replace('b', 'a') ¦ $text.map({'a': 'b', 'c': 'a'})
        $text.astype(str) ¦ df.age.astype(str) ¦ df.grade.astype(str) ¦ $time.dt.day_name()
        $time.dt.month_name() ¦ $time.dt.strftime('%Y-%m') ¦ $time.dt.date.astype(str)
        df.assign(new=np.where($mask, 'a', $text)).new""",
    "time": """df.came ¦ df.came ¦ df.left ¦ pd.to_datetime(df.came) ¦ $time.dt.floor('h')
        $time.dt.normalize()""",
    "mask": """df.paid ¦ ($number $test $k) ¦ ($column $test $k) ¦ ($number $test $number)
        ($text == 'a') ¦ ($text != $text) ¦ $text.isin(['a', 'nan']) ¦ $number.isin([0, 2])
        $number.between($ends) ¦ $column.between($ends, inclusive='neither') ¦ (~$mask)
        ($mask & $mask) ¦ ($mask | $mask) ¦ ($mask ^ $mask) ¦ $number.isna() ¦ $text.notna()
        pd.isna($time) ¦ pd.notna($number) ¦ $text.isnull() ¦ df.score.notnull() ¦ np.isnan($number)
        np.isfinite($number) ¦ $number.astype(bool) ¦ df.agreed.fillna(False) ¦ (df.grade == 'a')
        ($time $test '2024-01-01') ¦ (df.came $test df.left) ¦ $text.str.contains('a', na=False)
        df.town.str.startswith('a') ¦ $text.str.endswith(('a', 'b'), na=True) ¦ ($mask == 1)
        $mask.where($mask, True) ¦ np.logical_not($mask) ¦ np.logical_and($mask, $mask)
        np.logical_or($mask, $mask) ¦ $number.$order($k) ¦ np.$comparison($k, $number)""",
    "order": "lt ¦ le ¦ gt ¦ ge ¦ eq ¦ ne",
    "comparison": "less ¦ less_equal ¦ greater ¦ greater_equal ¦ equal ¦ not_equal",
    "edit": """pass ¦ df['cost'] = $number ¦ df = df.assign(age=lambda df: $number)
        df['ward'] = $text ¦ df = df.copy(); df.loc[$mask, 'cost'] = $k ¦ df['cost'] += $k
        df['ward'] = $text; df.loc[$mask, 'ward'] = 'a' ¦ df.loc[$mask, 'small'] = $k
        s = $number; s *= 9 ¦ s = $array; s += 9 ¦ df = df.fillna({'cost': 1, 'ward': 'b'})
        df['cost'] = df.cost.clip(0, 1); s = df.cost; df['cost'] *= 9; df['rate'] = s
        df = df.rename(columns={'cost': 'rate', 'rate': 'cost'}) ¦ df = df.drop(columns='score')
        df = df.pipe(lambda df: df.assign(rate=$k)) ¦ $filter""",
    "filter": """df = df[df.paid] ¦ df = df[$mask] ¦ df = df.loc[$mask]
        df = df.dropna() ¦ df = df.dropna(subset=['cost', 'ward']) ¦ m = $mask; $filter; df = df[m]
        df = df[df.cost.between($ends)] ¦ df = df.query('-1 <= cost $test 2 & ward in ["a", "b"]')
        top = 3; df = df.query('not (age > @top or ward != "a")') ¦ $dated
        df = df.reset_index(drop=True)""",
    "dated": "df = df[(df.came > '2000-01-01') & df.left.between('2000-01-01', '2100-01-01')]",
    "own": "'who' ¦ 'who' ¦ ['who', 'ward'] ¦ ['cost', 'who'] ¦ ['who', 'grade'] ¦ 'ward'",
    "options": "observed=True ¦ sort=False, observed=True ¦ dropna=False, observed=True ¦ ",
    "groups": "df.groupby('who') ¦ df.groupby($own, $options)",
    "sort": """pass ¦ df = df.sort_values('paid') ¦ df = df.sort_values(['ward', 'came'])
        df = df.sort_values('cost', kind='stable', ascending=False, na_position='first')""",
    "rank": """df.groupby('who').cumcount() ¦ $groups.cumcount(ascending=False)
        $groups.cost.rank(method='first') ¦ $groups.age.rank() ¦ $groups.came.rank(method='min')
        $groups.age.transform('size') ¦ $groups.cost.transform('count')""",
    "cap": """df = df.groupby('who').head(2) ¦ df = $groups.head(1) ¦ df = $groups.tail(2)
        df = df.drop_duplicates($own) ¦ df = df.drop_duplicates($own, keep='last')
        df = df[~df.duplicated($own)] ¦ df = df[$rank $test 2]
        df = df.drop(columns=['score', 'agreed']).drop_duplicates()
        df = df[$rank <= 1]
        df['r'] = $rank; $between; df = df[df.r $test 2]
        m = df.paid; df = df[['who', 'ward']].drop_duplicates()[m].assign(cost=1.0, age=1)""",
    "between": "pass ¦ $filter ¦ df = df.groupby('who').tail(1) ¦ $join",
    "how": """sum ¦ sum ¦ mean ¦ median ¦ min ¦ max ¦ first ¦ last ¦ count ¦ nunique ¦ size ¦ any
        all""",
    "value": "cost ¦ age ¦ paid ¦ small ¦ rate ¦ ward ¦ came ¦ score",
    "person": """df.groupby('who').cost.sum() ¦ $groups.$value.$how() ¦ $groups.cost.agg('$how')
        $groups.$value.transform('$how') ¦ $groups.size() ¦ df.who.value_counts()
        df.value_counts(['who', 'ward']).groupby(level=0).first() ¦ $number.groupby(df.who).$how()
        $groups.agg(v=('$value', '$how')).v ¦ $groups.cost.agg(['min', 'sum'])['sum']
        $groups.agg({'age': '$how'}).age ¦ df.who.map(df.groupby('who').$value.$how())
        df.groupby($own, as_index=False, $options).cost.$how().groupby('who').head(1).cost
        (1 / df.groupby(['who', 'cost']).size().reset_index(name='n').cost)
        $groups.cost.sum().rename('v').to_frame().reset_index().v
        (df.who.value_counts().values - df.who.value_counts(sort=False).values)
        $groups.$value.$how().groupby(level='who', $options).$how()
        (df.who.value_counts().values * df.groupby('who', sort=False, observed=True).paid.sum())""",
    "rebuilt": """df = $plain.groupby($several, $options).first().reset_index()
        df = $plain.value_counts($several).reset_index().assign(paid=True, rate=0.5, small=1)
        df = $plain.groupby($several, as_index=False, $options).last() ¦ $join ¦ $sort; $cap""",
    "plain": "df.drop(columns=['score', 'agreed'])",
    "several": """['who', 'ward', 'town'] ¦ ['who', '$value'] ¦ ['grade', 'town', 'who', 'came']
        ['who', 'ward', 'town', 'cost', 'age', 'came', 'left']""",
    "side": "'left' ¦ 'inner'",
    "join": """df = df.merge(SITES, on='ward') ¦ df = pd.merge(df, SITES, $side, 'ward')
        df = df.merge(SITES[:3], how=$side, validate='m:1') ¦ df = df.merge(SITES[:0], $side)
        df = df.merge(FEES, $side, left_on='age', right_on='years')
        df = df.merge(FEES[:2], $side, left_on='cost', right_on='fee')
        df = df.merge($groups.age.$how().reset_index(name='fee'), $side)
        df = df.merge(df[$mask][['who', 'rate']].rename(columns={'rate': 'fee'}), $side, 'who')""",
    "joined": """len(df) ¦ df.fee.clip($ends).sum() ¦ df.fee.sum() ¦ $total ¦ $totals
        df[['fee', 'age', 'cost']].clip(0, 2).sum() ¦ pd.Series({c: len(df) for c in df.columns})
        df.groupby('site').size().reindex(WARDS, fill_value=0)""",
    "total": """len(df) ¦ df.cost.clip($ends).sum() ¦ df.age.clip($ends).sum() ¦ $bounded.sum()
        df[$mask].shape[0] ¦ $mask.sum() ¦ $number.count() ¦ $text.nunique() ¦ df.who.nunique()
        len($number.unique()) ¦ len($text.unique())
        df.cost.size ¦ np.count_nonzero($number) ¦ np.sum($bounded)
        $bounded[$mask].sum() ¦ df.loc[$mask, 'cost'].clip($ends).sum() ¦ df.cost.sum()
        float(df.age.loc[$mask].clip($ends).sum()) ¦ int(np.size(df.age))
        (len(df) if df.groupby('who').head(1).empty else df.paid.sum())""",
    "summed": """df.cost.clip(0, 5).sum() ¦ $bounded.sum() ¦ $bounded.sum() ¦ $mask.sum()
        $array.clip($ends).sum() ¦ $bounded.fillna(0).mean() * len(df) ¦ np.mean($mask)
        pd.DataFrame({'a': $number, 'b': $number}).astype(float).round(1).clip($ends).sum()""",
    "keyed": """df.groupby(key).size() ¦ key.value_counts() ¦ key.value_counts(dropna=False)
        df.groupby(key, $options).size() ¦ $bounded.groupby(key, $options).sum()
        df.groupby(key).cost.count() ¦ df.groupby(key, $options).who.nunique()
        df.groupby(key).paid.sum().astype(float) ¦ key.value_counts(sort=False).sort_index().copy()
        df[['paid', 'age']].assign(key=df.small).groupby(key).$how()
        df.assign(key=key).value_counts(['key']) ¦ df.groupby(key).paid.agg('sum', min_count=3)
        df.assign(key=key).groupby('key', as_index=False).size().set_index('key')
        df.groupby(key).agg(n=('cost', 'size'), m=('paid', 'sum'))
        df.groupby(key).size().rename('n').to_frame().reset_index().set_index('key')""",
    "key": """key, keys = df.ward, WARDS ¦ key, keys = $text, WARDS ¦ key, keys = $number, [0, 1, 2]
        key, keys = $mask, [False, True] ¦ key, keys = df.grade, WARDS
        key, keys = $number, range(3) ¦ key, keys = $text, pd.Index(['b', 'b', 'a'], name='w')
        key, keys = pd.cut($number, [-1, 0, 2, 9], labels=WARDS), WARDS
        key, keys = $text.astype(pd.CategoricalDtype(WARDS)), WARDS
        key, keys = $time, pd.date_range('2024-01-01', periods=2)
        key, keys = $time.dt.date, pd.date_range('2024-01-01', periods=2).date
        key, keys = $time.dt.to_period('M'), pd.period_range('2024-01', periods=2, freq='M')""",
    "crossed": """pd.crosstab(key, df.town) ¦ df.groupby([key, 'town'], $options).size().unstack()
        df.groupby([key, 'town'], $options).paid.sum().unstack(fill_value=0)
        pd.crosstab(key, df.grade) ¦ pd.crosstab(key, df.town, $bounded, aggfunc='sum')
        df.assign(key=key, v=$bounded).pivot_table('v', 'key', 'town', 'sum', fill_value=0)
        pd.crosstab(key, df.town, $mask, aggfunc='sum')
        df.agreed.fillna(False).groupby([key, df.town]).sum().unstack(fill_value=0)
        pd.pivot_table(df.assign(key=key), 'cost', 'key', 'town', 'count')""",
    "laid": """$keyed.reindex(keys, fill_value=0) ¦ $keyed.reindex(keys).fillna(0)
        $keyed.get(keys[1], 0) ¦ $keyed.to_dict().get(keys[0], 0) ¦ $keyed
        $crossed.reindex(index=keys, columns=WARDS, fill_value=0).fillna(0)
        $crossed.fillna(0).reindex(keys, fill_value=0).reindex(columns=WARDS, fill_value=0)
        df.assign(key=key).value_counts(['key', 'town']).reindex(grid(keys), fill_value=0)
        df.groupby([key, 'town'], $options).size().reindex(grid(keys), fill_value=0).unstack()""",
    "totals": """df.groupby('ward').size().reindex(WARDS, fill_value=0)
        df.cost.clip($ends).groupby(df.ward).sum().reindex(WARDS, fill_value=0)
        df.groupby('ward').who.nunique().reindex(WARDS, fill_value=0)
        df.small.clip(0, 5).groupby(df.town).sum().reindex(WARDS, fill_value=0)""",
    "binned": """np.histogram(df.cost, [0, 1, 5])[0] ¦ np.histogram($number, 3, (-1, 5))[0]
        np.histogram($number, [-np.inf, 0, np.inf], weights=df.rate.fillna(0).clip($ends))[0]
        np.histogram2d($number, $number, [[0, 1, 5], [-3, 0, 2]])[0]
        np.histogram2d($number, $number, 2, [[0, 4], [0, 4]])[0]
        np.bincount($number.fillna(0).clip(0, 2).astype(int), minlength=3)
        np.bincount(df.age.clip(0, 2), df.rate.fillna(0).clip($ends), 4)
        pd.Categorical($text, WARDS).value_counts() ¦ df.groupby('grade', observed=False).size()
        pd.cut($number, [0, 1, 5], include_lowest=True).value_counts(sort=False)
        df.grade.value_counts().sort_index()
        np.searchsorted(np.sort($number), [0, 2], 'right')""",
    "scores": """$totals ¦ $scores * $k ¦ ($scores - $scores) ¦ ($scores + $total) ¦ (-$scores)
        ($scores / 2) ¦ abs($scores - 1) ¦ ($scores).abs() ¦ ($totals * 2**29) ¦ $totals.cumsum()
        np.array([$total, $total, $total]) ¦ pd.Series([$total, $total, $total], WARDS)
        np.cumsum($totals.to_numpy()) ¦ $totals.astype(float).copy() ¦ $totals.sort_index()
        $totals.apply(lambda n: 2 * n) ¦ $totals.map(lambda n: n - 1) ¦ $totals.values[::-1]
        ($totals - len(df) / 2) ¦ (($totals + (2**43 - 2)) * 2**20)""",
    "linear": """$scores ¦ $scores ¦ ($scores).sum() ¦ ($total - $total) ¦ $totals.$rearranged
        pd.concat([$totals, $totals], axis=1).sum(axis=1) ¦ np.stack([$scores, $scores]).T
        np.concatenate([$scores, $scores]).reshape(2, 3).transpose().flatten()
        pd.DataFrame({'a': $totals}).assign(b=$totals) ¦ np.ravel($totals.values)
        $totals.$rearranged ¦ np.divide(np.absolute($scores), np.ndim($totals))
        np.array([n for key, n in $totals.items() if key in $totals.keys()])
        ($totals if isinstance(df, pd.DataFrame) and 'age' in df.columns else len(df))""",
    "rearranged": """iloc[:2] ¦ loc['a'] ¦ drop('a') ¦ to_frame().squeeze() ¦ get('b')
        rename('n').rename_axis('w').reset_index().set_index('w') ¦ reindex(['c', 'a'])
        iloc[:1].item() ¦ to_dict()['a'] ¦ to_list()[0] ¦ values.ravel().tolist()[1]""",
    "shuffled": "df.sample(frac=1) ¦ df.iloc[rng.permutation(len(df))] ¦ df.sample(frac=0.5)",
    "open": "df.ward ¦ df.town ¦ df.age ¦ df.came ¦ df.age.clip(0, 5) ¦ $text ¦ $number ¦ $time",
    "unlisted": """df.groupby(key).size() ¦ key.value_counts() ¦ $bounded.groupby(key).sum()
        df.groupby(key, $options).who.nunique() ¦ df.groupby([key, 'town'], $options).size()
        key.value_counts(dropna=False).sort_index()""",
    "laplace": "return [x + rng.laplace(size=np.shape(x)) for x in xs]",
    "laplace_integer": """return [x + (rng.$integer - rng.$integer) for x in xs]
        return [x + (rng.$one_sided - rng.$one_sided) for x in xs]""",
    "integer": "geometric(1 - 1 / np.e, np.shape(x))",
    "one_sided": "exponential(size=np.shape(x))",
    "laplace_frame": """$flat; return [x.drop(columns='n')] ¦ $flat; return [x[['noisy']]]
        x = xs[0].to_frame('n'); x['n'] += rng.laplace(size=len(x)); return [x]""",
    "gaussian": """return [x + rng.normal(size=np.shape(x)) for x in xs]
        return [x + rng.standard_normal(np.shape(x)) for x in xs]""",
    "choice": """return rng.choice(3, p=softmax(xs[0]))
        return np.argmax(xs[0] + rng.gumbel(size=3)) ¦ return (xs[0] + rng.gumbel(size=3)).idxmax()
        return (xs[0] + rng.gumbel(size=3)).nlargest(1).index[0]
        w = np.exp(xs[0] - np.max(xs[0])); return rng.choice(3, p=w / w.sum())""",
    "threshold": """x = xs[0] + rng.laplace(size=len(xs[0])); return x[x > THRESHOLD]
        x = xs[0] + rng.laplace(size=len(xs[0])); return x[x > THRESHOLD]$shown
        x = xs[0] + rng.laplace(size=xs[0].size); return x.loc[x >= THRESHOLD]$shown
        $flat; return x[x.noisy > THRESHOLD].drop(columns='n')$renumbered""",
    "shown": """.sort_index() ¦ .reset_index() ¦ .sort_values().reset_index()
        .round().to_dict()""",
    "flat": "x = xs[0].reset_index(name='n'); x['noisy'] = x.n + rng.laplace(size=len(x))",
    "renumbered": """.reset_index(drop=True) ¦  ¦ .to_dict('records') ¦ .copy().set_index('key')
        .sort_values('noisy').reset_index(drop=True)""",
    "keyed_by": "$key; key = key.rename('key')",
}
GRAMMAR = {
    name: [each.strip() for each in re.split("[¦\n]", text)] for name, text in _GRAMMAR.items()
}

# For each family of rules, the laws of its noise and the bodies that return its exact values.
FAMILIES = {
    "row-wise": (
        "laplace",
        """return [$summed] ¦ $edit; return [$summed] ¦ return [$mask.sum()]
        return [($number $test $k).sum()] ¦ return [np.nan_to_num($array).clip(0, 2).sum()]
        $dated; return [$time.dt.$field.sum()] ¦ return [(np.$increasing($bounded) > 0).sum()]
        $dated; return [($text == 'a').sum()] ¦ return [np.$binary($bounded, $bounded).sum()]""",
    ),
    "filters": (
        "laplace",
        """$filter; return [$total, $total] ¦ m = $mask; return [len(df[m]), len(df[~m & $mask])]
        x = $number; return [(x $test $k).sum(), (x $test $k).sum(), x.isna().sum()]""",
    ),
    "caps": (
        "laplace gaussian",
        """$sort; $cap; return [$total] ¦ $sort; $cap; $cap; return [$totals]
        $filter; $cap; return [$totals] ¦ return [len($shuffled.groupby('who').head(2))]
        return [len(df[df.assign(u=rng.random(len(df))).groupby('who').u.rank('first') <= 2])]""",
    ),
    "by-person": (
        "laplace",
        """$sort; return [$person.clip($ends).sum()] ¦ $edit; return [($person > $k).sum()]
        df['cost'] = df.cost.clip($ends); return [$person.sum()]
        $filter; return [len($person)]
        $rebuilt; return [$summed] ¦ $rebuilt; return [$mask.sum(), $total]""",
    ),
    "joins": (
        "laplace",
        """$join; return [$joined] ¦ $cap; $join; return [$joined] ¦ $join; $cap; return [$joined]
        $rebuilt; $join; return [$joined]""",
    ),
    "public-keys": (
        "laplace laplace laplace laplace laplace_integer laplace_frame",
        """$keyed_by; return [$laid] ¦ $filter; $keyed_by; return [$laid] ¦ return [$binned]
        $dated; $keyed_by; return [$laid] ¦ $rebuilt; $keyed_by; return [$laid]""",
    ),
    "linear": ("laplace gaussian", "return [$linear] ¦ $cap; return [$linear, $total]"),
    "choices": ("choice", "return [$scores] ¦ $cap; return [$scores]"),
    "thresholds": (
        "threshold",
        """key = $open.rename('key'); return [$unlisted]
        $dated; key = $open.rename('key'); return [$unlisted]
        $rebuilt; key = $open.rename('key'); return [$unlisted]
        $cap; key = $open.rename('key'); return [$unlisted]""",
    ),
}


@attrs.frozen
class Case:
    """A program, and the seed of its tables. `exact` makes totals, and `noisy` releases them."""

    exact: str
    law: str = "laplace"
    noisy: str = attrs.field(default=attrs.Factory(lambda c: GRAMMAR[c.law][0], takes_self=True))
    most_rows: int = 4
    seed: int = 0

    @property
    def source(self) -> str:
        exact, noisy = (body.replace("; ", "\n    ") for body in (self.exact, self.noisy))
        return (
            f"def exact(df):\n    {exact}\ndef noisy(xs):\n    {noisy}\n"
            "def release(df):\n    return noisy(exact(df.copy()))\n"
        )


def _expanded(text: str, coins: random.Random, depth: int = 0) -> str:
    def part(name: re.Match[str]) -> str:
        options = GRAMMAR[name[1]]
        is_plain = depth >= MAX_DEPTH and "$" in "".join(options)
        return _expanded(options[0] if is_plain else coins.choice(options), coins, depth + 1)

    return re.sub(r"\$([a-z_]+)", part, text)


def case(family: str, coins: random.Random) -> Case:
    laws, bodies = FAMILIES[family]
    noise, body = coins.choice(laws.split()), coins.choice(re.split("[¦\n]", bodies)).strip()
    exact, noisy = _expanded(body, coins), _expanded(f"${noise}", coins)
    law = noise.partition("_")[0]
    return Case(exact, law, noisy, coins.choice([4, 4, 1]), coins.randrange(2**32))
